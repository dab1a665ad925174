// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/agon/fallible.h>
#include <gnuradio/sync_block.h>

namespace gr::agon {

/// Saves the IQ before and during each event as a SigMF recording, within a disk budget. It reads
/// the tags agon_event_start, agon_event_end, rx_time, rx_rate and rx_freq.
///
/// A failure to write costs that recording only: it is kept in error(), and the stream goes on.
class AGON_API event_recorder : virtual public gr::sync_block, public fallible
{
public:
    using sptr = std::shared_ptr<event_recorder>;

    /// \param folder made if it is missing
    /// \param before_s how much to save from before an event began
    /// \param budget_mb for all its recordings in the folder; the oldest make room
    /// \param memory_mb the most history to keep, and the most that may wait for the disk
    /// \param overload "wait" for the disk, or "skip" the rest of the event
    /// \param first_sample that of the block which tags the stream
    static sptr make(const std::string& folder,
                     double samp_rate,
                     double before_s = 1,
                     double budget_mb = 2000,
                     double memory_mb = 256,
                     const std::string& overload = "wait",
                     std::optional<double> center_freq = {},
                     uint64_t first_sample = 0);

    /// Any thread may call these. They act from the next input, as rx_rate and rx_freq tags do.
    virtual void set_samp_rate(double samp_rate) = 0;
    virtual void set_center_freq(std::optional<double> center_freq) = 0;
    virtual void set_before_s(double before_s) = 0;
};

} // namespace gr::agon

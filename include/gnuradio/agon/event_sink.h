// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/agon/fallible.h>
#include <gnuradio/sync_block.h>

namespace gr::agon {

/// Writes the records that a stream's agon_* tags carry, as JSON Lines, as soon as they arrive.
class AGON_API event_sink : virtual public gr::sync_block, public fallible
{
public:
    using sptr = std::shared_ptr<event_sink>;

    /// \param path "-" for standard output. An existing file is replaced only if it holds records.
    /// \param snapshots whether to write the record of every snapshot too
    /// \param item_size bytes: that of a float after `detector`
    static sptr
    make(const std::string& path, bool snapshots = false, size_t item_size = sizeof(gr_complex));
};

} // namespace gr::agon

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/agon/fallible.h>
#include <gnuradio/block.h>

namespace gr::agon {

/// Finds the strongest carrier blind, and subtracts it.
///
/// Output 0 is the carrier's band and output 1 the residual, both centred and at 2.5 samples a
/// symbol. Each snapshot gives a fixed number of items, 16,384 by default, the first of which has
/// an agon_canceller tag (docs/blocks.md). rx_time, rx_rate and rx_freq travel inside that tag;
/// other tags move to the matching item.
class AGON_API carrier_canceller : virtual public gr::block, virtual public fallible
{
public:
    using sptr = std::shared_ptr<carrier_canceller>;

    /// The parameters are those of interference_monitor. A profile only says where the carrier is.
    static sptr make(double samp_rate,
                     std::optional<double> offset = {},
                     std::optional<double> symbol_rate = {},
                     int snapshot_symbols = 6554,
                     const std::string& profile = "",
                     int threads = -1);
};

} // namespace gr::agon

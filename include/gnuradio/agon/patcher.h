// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/agon/api.h>
#include <gnuradio/block.h>

namespace gr::agon {

/// Gathers columns into snapshots, and cuts each into the patches that a network takes as tokens.
///
/// There is one input a channel, each item a column of `bins` floats. Every `columns` columns
/// give one item of channels × columns × bins floats, which carries their tags from input 0.
/// Tokens run through frequency first, then time; each is [channel][column][bin].
class AGON_API patcher : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<patcher>;

    /// `columns` must be a multiple of `patch_columns`, and `bins` of `patch_bins`.
    static sptr make(int channels = 2,
                     int columns = 16,
                     int bins = 128,
                     int patch_columns = 16,
                     int patch_bins = 16);
};

} // namespace gr::agon

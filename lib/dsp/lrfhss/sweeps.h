// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/lrfhss/wide_map.h"

namespace agon::lrfhss {

//! The slope along which a record holds the most power.
struct SweepSearch {
    float score;     //!< deviations by which it beats the opposite slope, squashed
    float steepness; //!< cells a pooled row, 0 to 1
    //! The same for a triangular sweep: the slope that beats the others, up and down together.
    float two_way_score, two_way_steepness;
    Map image; //!< the squashed score of the best line of that slope through each pixel
};

//! Tries slopes of 0.1 to 1 cell for every `rows_pooled` rows, up and down.
SweepSearch search_sweeps(const WideMap& map, size_t rows_pooled);

} // namespace agon::lrfhss

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/lrfhss/wide_map.h"

namespace agon::lrfhss {

constexpr size_t series_length = 512, series_channels = 5;

struct PulseSearch {
    //! Squashed scores against time: the channel, its quietest quarter, what lies outside it, the
    //! best train of pulses, and 1 where the record has samples.
    Map series;
    float score; //!< of that train, squashed
    float duty, log_cycles;
};

//! Folds the wideband power at every period from 40 to 600 ms. A DC spike may wobble, so the
//! cells around `spike_cell` are left out.
PulseSearch search_pulses(const WideMap& map, std::optional<long> spike_cell);

} // namespace agon::lrfhss

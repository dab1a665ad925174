// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/lrfhss/narrow_map.h"

namespace agon::lrfhss {

constexpr size_t hop_columns = 32, hop_count = 2 * hop_columns, hop_features = 84;

//! For every 66 ms, describes the sharpest tone and the best comb of tones, one a row, and adds
//! their boxes. A hop's own modulation is not sharp, but a jammer that follows the hop is.
Map describe_hops(const NarrowMap& map, double bandwidth_hz, std::vector<Box>& boxes);

} // namespace agon::lrfhss

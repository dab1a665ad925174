// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/lrfhss/narrow_map.h"

namespace agon::lrfhss {

constexpr size_t line_count = 12, line_features = 32;

//! Describes the channel's strongest lines, drifting up to 460 Hz/s, one a row, and adds their
//! boxes. Those that last are erased from the contrast, so that they are not taken for hops.
Map describe_lines(NarrowMap& map, double bandwidth_hz, std::vector<Box>& boxes);

} // namespace agon::lrfhss

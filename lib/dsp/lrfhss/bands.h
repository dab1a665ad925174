// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/lrfhss/narrow_map.h"

namespace agon::lrfhss {

constexpr size_t spectrum_channels = 8;

//! For each cell of the grid, as squashed scores: its level without hops and tones, the same with
//! hops, and how three widths of band around it stand over their flanks. Then 1 where it was
//! sampled, 1 in the channel, and 1 at DC.
Map describe_spectrum(const NarrowMap& map, const Channel& channel);

} // namespace agon::lrfhss

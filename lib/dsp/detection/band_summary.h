// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detection/records.h"

namespace agon {

/*!
 * One summary from those of a band's carriers, by number. Each carrier keeps its own counts, and
 * the band's are the same shares of `samples_in` as theirs together are of what they watched.
 */
Record band_summary(const std::vector<Record>& summaries, uint64_t samples_in);

} // namespace agon

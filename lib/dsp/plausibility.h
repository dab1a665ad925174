// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/constellation.h"

namespace agon {

/*!
 * Whether these are random data on this constellation. FSK and unknown constellations can fit
 * one well enough to lock, and what is left of them would then pass for interference.
 */
bool looks_like_data(const cfloat* symbols,
                     const cfloat* decisions,
                     size_t count,
                     const Constellation& constellation);

} // namespace agon

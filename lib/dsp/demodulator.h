// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/geometry.h"
#include "dsp/symbol_fit.h"

namespace agon {

struct Demodulation {
    SymbolFit fit; //!< where there is a seam: powers for the whole, the rest for the later part
    Span seam;     //!< symbols around a jump in level or modulation, which were not cancelled
    float level_step_db = 0;
};

/*!
 * Explains matched-filter symbols by the `expected` constellation. Where that does worse than
 * `expected_noise` (0 to insist), tries the other modulations, and one jump inside the run.
 */
Demodulation demodulate(const cfloat* symbols,
                        size_t count,
                        const Constellation& expected,
                        float expected_noise);

} // namespace agon

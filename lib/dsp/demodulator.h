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

//! Noises are over the symbol energy, and 0 until measured.
struct Expectation {
    Constellation constellation;
    float recent_noise = 0;
    float usual_noise = 0; //!< slow to rise
    bool is_named = true;
};

//! Explains matched-filter symbols as expected or, failing that, by another modulation, or by one
//! jump inside the run.
Demodulation demodulate(const cfloat* symbols, size_t count, const Expectation& expected);

} // namespace agon

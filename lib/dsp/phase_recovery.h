// SPDX-License-Identifier: GPL-3.0-or-later
// Carrier phase without decisions, so that no snapshot depends on the phase of the one before.
#pragma once

#include "dsp/constellation.h"
#include "dsp/smoother.h"

namespace agon {

struct BlindPhase {
    Track block_phase;  //!< radians, right up to a turn of 2π/harmonic
    float significance; //!< standard deviations by which the harmonic stands out of noise
};

/*!
 * Follows the line that appears when symbols are raised to the modulation's harmonic. The
 * frequency may be off by 1/(32·harmonic) of the symbol rate or, with `wide`, 16 times that.
 */
BlindPhase recover_phase(const cfloat* symbols,
                         size_t count,
                         const Track& block_amplitude,
                         const ModulationTraits& traits,
                         bool wide);

/*!
 * An APSK's outer ring repeats more often than its inner ones. Adds to `block_phase` the turns
 * that fit them all, which also repairs cycle slips.
 */
void align_rings(const cfloat* derotated,
                 size_t count,
                 const Constellation& constellation,
                 Track& block_phase);

} // namespace agon

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detection/verdict.h"

namespace agon {

/*!
 * The carrier as it last was when locked and clean. The strongest interference leaves no residual
 * to examine; only this tells it from a carrier that has faded.
 */
class CleanMemory
{
public:
    void recall(const Profile& profile);
    void remember(const Measurement& m, const Findings& findings);
    void forget() { d_weight = 0; }
    bool knows(const CarrierOutline& carrier) const
    {
        return d_weight > 0 && d_carrier.same_rate(carrier);
    }

    enum class Jamming {
        none,
        in_band,  //!< the band's power has risen
        inferred, //!< it has not, but nothing else explains the lost lock
        wideband
    };
    //! `was_heard`: the snapshot before was locked or jammed.
    Jamming jamming(const Measurement& m, const Findings& findings, bool was_heard) const;

    Description describe(const Measurement& m, const Findings& findings, Jamming jamming) const;
    //! The noise under the carrier, over the floor beside it.
    float noise_over_floor(const CarrierOutline& carrier) const
    {
        return knows(carrier) ? d_noise : 1;
    }

private:
    float d_weight = 0; //!< snapshots in the averages
    CarrierOutline d_carrier;
    Spectrum d_signal{}, d_residual{};      //!< over the floor
    float d_carrier_level = 0, d_noise = 1; //!< likewise
    float d_floor = 0;
    float d_latest_snr = 0;
    bool d_doubted = false;
    bool d_is_live = false; //!< seen in this stream, so at about its gain
};

} // namespace agon

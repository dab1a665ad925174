// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detection/detector.h"

namespace agon {

struct MonitorSettings : DetectorSettings {
    std::optional<double> offset_hz, symbol_rate_hz; //!< pick one carrier
    int threads = -1;                                //!< as in TrackerSettings
};

//! With a profile, the tracker expects its carrier.
TrackerSettings tracker_settings(const MonitorSettings& settings, const Profile* profile);

//! The whole chain, from IQ to records.
class Monitor
{
public:
    explicit Monitor(const MonitorSettings& settings);

    //! Takes the samples: see room() and push(). It also holds them, for passing through.
    CarrierTracker& tracker() { return d_tracker; }
    Detector& detector() { return d_detector; }

    //! Reports the snapshots that are ready. With `wait`, at least one if the input allows.
    void poll(bool wait, Records& records);
    //! Applies to the next sample pushed. Where the stream breaks, all before it is reported now.
    void mark(const StreamMark& mark, Records& records);
    //! Reports all that is left, and the summary.
    void finish(Records& records);

private:
    void drain(Records& records);

    Detector d_detector;
    CarrierTracker d_tracker; //!< after the detector, which its threads use
};

} // namespace agon

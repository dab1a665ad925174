// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detection/detector.h"
#include "dsp/detection/stream_engine.h"

namespace agon {

struct MonitorSettings : DetectorSettings {
    std::optional<double> offset_hz, symbol_rate_hz; //!< pick one carrier
    int threads = -1;                                //!< as in TrackerSettings
};

//! With a profile, the tracker expects its carrier.
TrackerSettings tracker_settings(const MonitorSettings& settings, const Profile* profile);

//! The whole chain, from IQ to records.
class Monitor : public StreamEngine
{
public:
    explicit Monitor(const MonitorSettings& settings);

    Detector& detector() { return d_detector; }
    //! The latest whole snapshot, which is cancelled again for the purpose. Any thread may call.
    std::optional<View> view() const;

    size_t room() const override { return d_tracker.room(); }
    void push(const cfloat* samples, size_t count) override { d_tracker.push(samples, count); }
    void poll(bool wait, Records& records) override;
    void mark(const StreamMark& mark, Records& records) override;
    void skip(uint64_t count, Records& records) override;
    void finish(Records& records) override;

    uint64_t position() const override { return d_tracker.position(); }
    const SampleRing& input() const override { return d_tracker.input(); }
    void keep_from(uint64_t position) override { d_tracker.keep_from(position); }

private:
    struct Latest {
        std::shared_ptr<const SnapshotInput> input;
        double sample_rate_hz = 0, center_hz = 0;
    };

    void report(const Snapshot& snapshot, Records& records);

    const uint64_t d_first_sample;
    mutable std::mutex d_latest_mutex;
    Latest d_latest;
    Detector d_detector;
    CarrierTracker d_tracker; //!< after the detector, which its threads use
};

} // namespace agon

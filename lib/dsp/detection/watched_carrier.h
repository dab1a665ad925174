// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detection/detector.h"
#include "dsp/detection/shared_floor.h"

#include <atomic>

namespace agon {

//! One of a band's carriers: its tracker, the snapshots that wait their turn, and its detector.
class WatchedCarrier
{
public:
    WatchedCarrier(const DetectorSettings& settings,
                   std::shared_ptr<const Model> model,
                   std::shared_ptr<const Profile> profile,
                   const StreamState& stream);

    void start(const TrackerSettings& settings,
               std::shared_ptr<CarrierTracker::Shared> shared,
               uint64_t position,
               std::optional<Acquired> found);
    //! It may be started again. The detector keeps its totals.
    void stop();
    //! Null once stopped.
    CarrierTracker* tracker() const { return d_tracker.get(); }

    //! Where the next snapshot to be reported starts.
    uint64_t position() const;
    //! Measures until levels() knows all before `end`. False if that takes more input or time.
    bool measure_to(uint64_t end, bool wait, bool input_ended);
    //! The next snapshot to be reported, measured if need be.
    Snapshot* next(bool wait);
    Snapshot take();

    LevelHistory& levels() { return d_levels; }
    //! Where it last locked, or was expected.
    const std::optional<CarrierOutline>& place() const { return d_place; }
    //! Its power in input units, then.
    double power() const { return d_power; }
    //! Its profile, if that fits it.
    std::shared_ptr<const Profile> profile() const;
    //! Leaves the network to inspect(), which will have changed the snapshot first.
    void defer_inspection(bool defers) { d_defers = defers; }
    //! Runs the network, unless a worker has already done so on the snapshot as it is.
    void inspect(Snapshot& snapshot) const;

    Detector detector;
    size_t number = 0;
    bool is_silent = false; //!< only its residual is wanted, as another carrier's floor
    std::optional<Calibration> study;
    uint64_t skipped_from = 0;
    bool was_locked = false;  //!< in the snapshot last taken
    bool is_learning = false; //!< after a `calibrate` message

private:
    bool measure(bool wait);
    void locate(const Measurement& m);

    std::deque<Snapshot> d_waiting;
    LevelHistory d_levels;
    std::optional<CarrierOutline> d_place;
    double d_power = 0;
    std::atomic<bool> d_defers = false;
    std::unique_ptr<CarrierTracker> d_tracker; //!< last, since its tasks use the rest
};

} // namespace agon

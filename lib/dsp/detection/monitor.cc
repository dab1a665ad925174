// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detection/monitor.h"

namespace agon {

TrackerSettings tracker_settings(const MonitorSettings& settings, const Profile* profile)
{
    TrackerSettings result{ settings.sample_rate_hz,
                            settings.snapshot_symbols,
                            settings.offset_hz,
                            settings.symbol_rate_hz,
                            {},
                            false,
                            settings.threads };
    if (!profile)
        return result;
    // The user's choice of carrier comes before the profile's.
    const CarrierOutline& known = profile->baseline.carrier;
    CarrierOutline chosen = known;
    chosen.center =
        settings.offset_hz ? *settings.offset_hz / settings.sample_rate_hz : known.center;
    chosen.symbol_rate = settings.symbol_rate_hz
                             ? *settings.symbol_rate_hz / settings.sample_rate_hz
                             : known.symbol_rate;
    if (known.overlaps(chosen.center, 0) &&
        std::abs(chosen.symbol_rate / known.symbol_rate - 1) < 0.02)
        result.expected = known;
    return result;
}

Monitor::Monitor(const MonitorSettings& settings)
    : d_detector(settings),
      d_tracker(tracker_settings(settings, d_detector.profile().get()),
                [this](Snapshot& snapshot, const cfloat* signal, const cfloat* residual) {
                    if (snapshot.state == Snapshot::State::measured)
                        d_detector.inspect(snapshot,
                                           image_tokens(signal,
                                                        residual,
                                                        d_tracker.geometry().length,
                                                        d_detector.model().shape()));
                })
{
}

void Monitor::poll(bool wait, Records& records)
{
    for (; auto snapshot = d_tracker.next(wait); wait = false)
        d_detector.report(*snapshot, records);
}

void Monitor::drain(Records& records)
{
    d_tracker.feed(
        nullptr, 0, true, [&](Snapshot& snapshot) { d_detector.report(snapshot, records); });
}

void Monitor::mark(const StreamMark& mark, Records& records)
{
    const uint64_t position = d_tracker.input().end();
    if (d_detector.breaks_at(position, mark))
        drain(records);
    d_detector.mark(position, mark, records);
}

void Monitor::finish(Records& records)
{
    drain(records);
    d_detector.finish(records);
}

} // namespace agon

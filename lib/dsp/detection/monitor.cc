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
    : d_first_sample(settings.first_sample),
      d_detector(settings),
      d_tracker(tracker_settings(settings, d_detector.profile().get()),
                [this](Snapshot& snapshot, const cfloat* signal, const cfloat* residual) {
                    if (snapshot.state != Snapshot::State::measured)
                        return;
                    const Model& model = d_detector.model();
                    const size_t length = d_tracker.geometry().length;
                    d_detector.inspect(snapshot,
                                       model.takes_paper_input()
                                           ? paper_tokens(signal, length, model.shape())
                                           : image_tokens(signal, residual, length, model.shape()));
                })
{
}

std::optional<View> Monitor::view() const
{
    std::unique_lock lock(d_latest_mutex);
    const Latest latest = d_latest;
    lock.unlock();
    if (!latest.input)
        return {};
    View view =
        view_of(*latest.input, d_tracker.geometry(), latest.sample_rate_hz, latest.center_hz);
    view.sample_start += d_first_sample;
    return view;
}

void Monitor::report(const Snapshot& snapshot, Records& records)
{
    d_detector.report(snapshot, records);
    if (!snapshot.input)
        return;
    const StreamState& stream = d_detector.stream();
    const std::lock_guard lock(d_latest_mutex);
    d_latest = { snapshot.input, stream.sample_rate_hz(), stream.center_hz().value_or(0) };
}

void Monitor::poll(bool wait, Records& records)
{
    for (; auto snapshot = d_tracker.next(wait); wait = false)
        report(*snapshot, records);
}

void Monitor::mark(const StreamMark& mark, Records& records)
{
    const uint64_t position = input().end();
    if (d_detector.breaks_at(position, mark))
        d_tracker.interrupt();
    // Even without a break, or the threads' timing would decide which records the mark affects.
    settle(records);
    d_detector.mark(position, mark, records);
    d_tracker.set_sample_rate(d_detector.stream().sample_rate_hz());
}

void Monitor::skip(uint64_t count, Records& records)
{
    uint64_t start = input().end();
    d_tracker.feed(nullptr, 0, true, [&](Snapshot& snapshot) {
        if (snapshot.state == Snapshot::State::partial)
            start = snapshot.start;
        else
            report(snapshot, records);
    });
    d_tracker.skip(count);
    d_detector.skip(start, position() - start, records);
}

void Monitor::finish(Records& records)
{
    d_tracker.interrupt();
    settle(records);
    d_detector.finish(records);
}

} // namespace agon

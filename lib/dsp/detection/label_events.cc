// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detection/label_events.h"

#include <algorithm>
#include <utility>

namespace agon {
namespace {

constexpr float certain = 0.99f; // a less sure label must come in two records running

} // namespace

void Sighting::include(const Sighting& other)
{
    start = std::min(start, other.start);
    end = std::max(end, other.end);
    lower_hz = std::min(lower_hz, other.lower_hz);
    upper_hz = std::max(upper_hz, other.upper_hz);
    probability = std::max(probability, other.probability);
}

void include(Sightings& sightings, size_t label, const Sighting& sighting)
{
    sightings.try_emplace(label, sighting).first->second.include(sighting);
}

Sighting LabelEvent::extent() const
{
    Sighting whole = sightings.begin()->second;
    for (const auto& [label, sighting] : sightings)
        whole.include(sighting);
    return whole;
}

void LabelJoiner::drop_runs_that_ended(const Sightings& seen)
{
    for (auto each = d_runs.begin(); each != d_runs.end();) {
        Run& run = each->second;
        const bool missed_before = std::exchange(run.missed, !seen.count(each->first));
        each =
            run.missed && (missed_before || !run.confirmed) ? d_runs.erase(each) : std::next(each);
    }
}

LabelJoiner::Change LabelJoiner::add(const Sightings& seen, uint64_t record_end)
{
    Change change;
    drop_runs_that_ended(seen);
    if (std::none_of(d_runs.begin(), d_runs.end(), [](auto& run) { return run.second.confirmed; }))
        change.ended = std::exchange(d_event, std::nullopt);

    const bool was_open = d_event.has_value();
    for (const auto& [label, sighting] : seen) {
        const auto [each, is_new] = d_runs.try_emplace(label, Run{ sighting });
        Run& run = each->second;
        run.sighting.include(sighting);
        if (is_new && sighting.probability < certain)
            continue;
        if (!std::exchange(run.confirmed, true) && was_open)
            change.added.emplace(label, run.sighting);
        if (!d_event)
            d_event = LabelEvent{ ++d_count, record_end, {} };
        include(d_event->sightings, label, run.sighting);
    }
    if (!was_open)
        change.started = d_event;
    return change;
}

std::optional<LabelEvent> LabelJoiner::close()
{
    d_runs.clear();
    return std::exchange(d_event, std::nullopt);
}

} // namespace agon

// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detection/event_merger.h"

namespace agon {
namespace {

uint64_t start_of(const Record& event) { return event.at("sample_start"); }
uint64_t end_of(const Record& event)
{
    return start_of(event) + event.at("sample_count").get<uint64_t>();
}

bool is_same_interferer(const Sighting& earlier, const Sighting& later)
{
    // The longer an event took to raise, the less sure is its start.
    const auto doubt = [](const Sighting& each) {
        return 2.0 * each.snapshot_length + each.record.at("raised_at").get<uint64_t>() -
               start_of(each.record);
    };
    const double apart = std::abs(1.0 * start_of(later.record) - start_of(earlier.record));
    return later.lower <= earlier.upper && earlier.lower <= later.upper &&
           (later.is_fringe || apart <= doubt(earlier) + doubt(later));
}

} // namespace

void EventMerger::add(Sighting sighting, bool lists_carriers, Records& records)
{
    const auto publish = [&](Record record, const Group& group) {
        record["id"] = group.id;
        record["raised_at"] = group.raised_at;
        if (lists_carriers)
            record["carriers"] = group.carriers;
        records.push_back(std::move(record));
    };
    const bool starts = sighting.record.at("type") == "event_start";
    const auto matches = [&](const Sighting& open) {
        return starts ? is_same_interferer(open, sighting) : open.source == sighting.source;
    };
    auto group = std::find_if(d_groups.begin(), d_groups.end(), [&](const Group& each) {
        return std::any_of(each.open.begin(), each.open.end(), matches);
    });
    if (!starts) {
        group->open.erase(std::find_if(group->open.begin(), group->open.end(), matches));
        absorb(*group, sighting);
        if (group->open.empty()) {
            publish(std::move(group->merged), *group);
            d_groups.erase(group);
        }
        return;
    }
    const bool is_new = group == d_groups.end();
    if (is_new)
        group = d_groups.insert(group, { ++d_count, sighting.record.at("raised_at"), {} });
    auto& carriers = group->carriers;
    const size_t number = sighting.record.at("carrier");
    const auto place = std::lower_bound(carriers.begin(), carriers.end(), number);
    if (sighting.is_under_carrier && (place == carriers.end() || *place != number))
        carriers.insert(place, number);
    if (is_new)
        publish(sighting.record, *group);
    group->open.push_back(std::move(sighting));
}

void EventMerger::absorb(Group& group, const Sighting& ended)
{
    const Record &part = ended.record, &inr_db = part.at("inr_db");
    const double energy = inr_db.is_null()
                              ? 0
                              : std::pow(10, inr_db.get<double>() / 10) * ended.carrier_width *
                                    (end_of(part) - start_of(part));
    const Record so_far = group.merged.is_null() ? part : group.merged;
    if (energy > group.energy)
        group.merged = part, group.energy = energy;
    const Record& first = start_of(part) < start_of(so_far) ? part : so_far;
    Record& merged = group.merged;
    merged["sample_start"] = first.at("sample_start");
    merged["time"] = first.at("time");
    merged["sample_count"] = std::max(end_of(part), end_of(so_far)) - start_of(first);
    merged["freq_lower_hz"] = std::min(part.at("freq_lower_hz"), so_far.at("freq_lower_hz"));
    merged["freq_upper_hz"] = std::max(part.at("freq_upper_hz"), so_far.at("freq_upper_hz"));
}

} // namespace agon

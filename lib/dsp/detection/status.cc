// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detection/status.h"

#include "dsp/detection/coverage.h"

#include <utility>

namespace agon {
namespace {

size_t carrier_of(const Record& record)
{
    const auto number = record.find("carrier");
    return number == record.end() || number->is_null() ? 0 : number->get<size_t>();
}

} // namespace

void Status::add(const Record& record)
{
    const auto& type = record.at("type").get_ref<const std::string&>();
    if (type == "snapshot" || type == "record") {
        add_result(record);
    } else if (type == "gap") {
        ++d_gaps;
        cover(record);
        if (const Record& lost = record.at("samples_lost"); !lost.is_null())
            d_samples_lost += lost.get<uint64_t>();
        // The last result stands through a skip, but not through one after another.
        if (std::exchange(d_after_gap, true) || !is_skip(record)) {
            d_has_data = false;
            d_reason = record.at("reason");
            d_latest.clear();
        }
    } else if (type == "event_start" || type == "event") {
        if (type == "event")
            d_open_events.erase(record.at("id").get<uint64_t>());
        else
            d_open_events[record.at("id")] = carrier_of(record), ++d_events;
    } else if (type == "summary") {
        d_has_data = d_stalled = false;
        d_reason = "the input has ended";
    } else if (type == "notice") {
        const Record& name = record.at("notice");
        d_stalled = name == "stalled" || (d_stalled && name != "resumed");
        if (name == "stalled") {
            d_has_data = false;
            d_reason = record.at("message");
        }
    }
}

uint64_t Status::cover(const Record& record)
{
    const uint64_t start = record.at("sample_start"), count = record.at("sample_count");
    const uint64_t added = std::min(count, start + count - std::min(start + count, d_covered_end));
    d_covered_end = std::max(d_covered_end, start + count);
    d_samples_in += added;
    return added;
}

void Status::add_result(const Record& result)
{
    const Record& interference = result.at("interference");
    const uint64_t added = cover(result);
    d_after_gap = false;
    d_samples_judged += interference.is_null() ? 0 : added;
    if (d_stalled) // it is about samples from before
        return;
    d_has_data = true;
    // Results come in order and tile the input, so a carrier that has fallen behind was dropped.
    const uint64_t start = result.at("sample_start");
    for (auto each = d_latest.begin(); each != d_latest.end();)
        each = each->second.end < start ? d_latest.erase(each) : std::next(each);
    Latest& latest = d_latest[carrier_of(result)];
    latest.end = start + result.at("sample_count").get<uint64_t>();
    latest.interference = interference.is_null() ? std::nullopt : std::optional<bool>(interference);
    latest.carrier = result.value("carrier", Record());
    latest.reason = result.at("reason");
    latest.probability = result.at("probability");
    latest.cnr_db = result.value("cnr_db", Record());
    latest.inr_db = result.value("inr_db", Record());
    latest.kind = result.value("kind", Record());
    if (const auto labels = result.find("labels"); labels != result.end())
        latest.labels = *labels;
}

Record Status::carriers() const
{
    Record list = Record::array();
    for (const auto& [number, latest] : d_latest)
        if (d_has_data && !latest.carrier.is_null())
            list.push_back(
                { { "carrier", number },
                  { "interference", latest.interference ? Record(*latest.interference) : Record() },
                  { "reason", latest.reason },
                  { "cnr_db", latest.cnr_db },
                  { "inr_db", latest.inr_db } });
    return list;
}

Record Status::to_record() const
{
    // The headline is that of the oldest open event's carrier, or else of the first one that
    // was not judged: the band is clean only if all of them are.
    auto shown = std::find_if(d_latest.begin(), d_latest.end(), [&](const auto& each) {
        return d_open_events.empty() ? !each.second.interference.has_value()
                                     : each.first == d_open_events.begin()->second;
    });
    shown = shown == d_latest.end() ? d_latest.begin() : shown;
    const Latest latest = d_has_data ? shown->second : Latest();
    return { { "state",
               !d_has_data              ? "no_data"
               : !d_open_events.empty() ? "interference"
               : latest.interference    ? "clean"
                                        : "no_carrier" },
             { "reason", d_has_data ? latest.reason : d_reason },
             { "stalled", d_stalled },
             { "carrier", latest.carrier },
             { "interference", latest.interference ? Record(*latest.interference) : Record() },
             { "probability", latest.probability },
             { "cnr_db", latest.cnr_db },
             { "inr_db", latest.inr_db },
             { "kind", latest.kind },
             { "labels", latest.labels },
             { "carriers", carriers() },
             { "samples_in", d_samples_in },
             { "samples_judged", d_samples_judged },
             { "samples_lost", d_samples_lost },
             { "gaps", d_gaps },
             { "events", d_events } };
}

} // namespace agon

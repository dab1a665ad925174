// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detection/status.h"

#include "dsp/detection/coverage.h"

#include <utility>

namespace agon {

void Status::add(const Record& record)
{
    const auto& type = record.at("type").get_ref<const std::string&>();
    if (type == "snapshot" || type == "record") {
        add_result(record);
    } else if (type == "gap") {
        ++d_gaps;
        d_samples_in += record.at("sample_count").get<uint64_t>();
        if (const Record& lost = record.at("samples_lost"); !lost.is_null())
            d_samples_lost += lost.get<uint64_t>();
        // The last result stands through a skip, but not through one after another.
        if (std::exchange(d_after_gap, true) || !is_skip(record)) {
            d_has_data = false;
            d_reason = record.at("reason");
        }
    } else if (type == "event_start" || type == "event") {
        d_in_event = type == "event_start";
        d_events += d_in_event;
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

void Status::add_result(const Record& result)
{
    const Record& interference = result.at("interference");
    d_interference = interference.is_null() ? std::nullopt : std::optional<bool>(interference);
    const auto count = result.at("sample_count").get<uint64_t>();
    d_samples_in += count;
    d_after_gap = false;
    d_samples_judged += d_interference ? count : 0;
    if (d_stalled) // it is about samples from before
        return;
    d_has_data = true;
    d_reason = result.at("reason");
    d_probability = result.at("probability");
    d_cnr_db = result.value("cnr_db", Record());
    d_inr_db = result.value("inr_db", Record());
    d_kind = result.value("kind", Record());
    if (const auto labels = result.find("labels"); labels != result.end())
        d_labels = *labels;
}

Record Status::to_record() const
{
    const auto latest = [&](const Record& value) { return d_has_data ? value : Record(); };
    return { { "state",
               !d_has_data      ? "no_data"
               : d_in_event     ? "interference"
               : d_interference ? "clean"
                                : "no_carrier" },
             { "reason", d_reason },
             { "stalled", d_stalled },
             { "interference", d_interference ? latest(*d_interference) : Record() },
             { "probability", latest(d_probability) },
             { "cnr_db", latest(d_cnr_db) },
             { "inr_db", latest(d_inr_db) },
             { "kind", latest(d_kind) },
             { "labels", d_has_data ? d_labels : Record::array() },
             { "samples_in", d_samples_in },
             { "samples_judged", d_samples_judged },
             { "samples_lost", d_samples_lost },
             { "gaps", d_gaps },
             { "events", d_events } };
}

} // namespace agon

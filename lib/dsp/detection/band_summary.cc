// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detection/band_summary.h"

namespace agon {

Record band_summary(const std::vector<Record>& summaries, uint64_t samples_in)
{
    Record band = summaries.front();
    if (summaries.size() == 1)
        return band;
    double watched = 1e-9;
    uint64_t flagged = 0, clipping = 0;
    std::map<std::string, uint64_t> unjudged;
    band["carriers"] = Record::array();
    for (size_t number = 0; number < summaries.size(); ++number) {
        const Record& summary = summaries[number];
        watched += summary.at("samples_in").get<double>();
        flagged += summary.at("snapshots_flagged").get<uint64_t>();
        clipping = std::max<uint64_t>(clipping, summary.at("samples_clipping"));
        for (const auto& [reason, count] : summary.at("samples_not_judged").items())
            unjudged[reason] += count.get<uint64_t>();
        for (Record carrier : summary.at("carriers")) {
            carrier["carrier"] = number;
            for (const char* key : { "samples_in", "samples_judged", "snapshots_flagged" })
                carrier[key] = summary.at(key);
            band["carriers"].push_back(std::move(carrier));
        }
    }
    uint64_t judged = samples_in;
    for (auto& [reason, count] : unjudged) {
        count = std::min<uint64_t>(judged, std::ceil(count / watched * samples_in));
        judged -= count;
    }
    band["samples_in"] = samples_in;
    band["samples_judged"] = judged;
    band["samples_not_judged"] = unjudged;
    band["samples_clipping"] = clipping;
    band["snapshots_flagged"] = flagged;
    return band;
}

} // namespace agon

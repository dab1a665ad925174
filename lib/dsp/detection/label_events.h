// SPDX-License-Identifier: GPL-3.0-or-later
// Joins the labels of LR-FHSS records into events.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace agon {

//! Where a label was seen: in input samples, and in hertz from the centre of the sampled band.
struct Sighting {
    uint64_t start, end;
    double lower_hz, upper_hz;
    float probability;

    //! Grows to hold `other` too, and keeps the higher probability.
    void include(const Sighting& other);
};

using Sightings = std::map<size_t, Sighting>; //!< by label

//! Adds a sighting, or includes it in the label's earlier one.
void include(Sightings& sightings, size_t label, const Sighting& sighting);

struct LabelEvent {
    uint64_t id, raised_at;
    Sightings sightings; //!< of every label that was confirmed during it

    Sighting extent() const;
};

class LabelJoiner
{
public:
    struct Change {
        std::optional<LabelEvent> ended, started;
        Sightings added; //!< labels confirmed during an event that goes on
    };
    //! Takes each record in turn, with none of its labels if it was not judged.
    Change add(const Sightings& seen, uint64_t record_end);
    //! Ends the open event, if any, and forgets all labels.
    std::optional<LabelEvent> close();

    uint64_t count() const { return d_count; }

private:
    struct Run {
        Sighting sighting;
        bool confirmed = false, missed = false;
    };
    void drop_runs_that_ended(const Sightings& seen);

    std::map<size_t, Run> d_runs;
    std::optional<LabelEvent> d_event;
    uint64_t d_count = 0;
};

} // namespace agon

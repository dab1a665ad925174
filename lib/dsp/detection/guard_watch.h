// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detection/event_merger.h"
#include "dsp/detection/shared_floor.h"

#include <map>

namespace agon {

struct NumberedLevel : Level {
    size_t number;
};

//! Whether the space between two carriers, the lower first, is a guard band and not open spectrum.
bool has_guard_band(const Level& below, const Level& above);

//! Watches the raw spectrum between adjacent carriers for what neither they nor the past explain.
class GuardWatch
{
public:
    static constexpr size_t look_length = 65536;

    //! `usual` is a profile's spectrum of the band, or empty to learn one.
    GuardWatch(const RecordWriter& writer, std::vector<float> usual);

    bool is_due(uint64_t position) const { return position >= d_next_look; }
    struct Outcome {
        std::vector<Sighting> sightings;
        bool is_suspicious = false; //!< something has come, which may yet prove to be a carrier
    };
    //! `samples` holds look_length from `position` on. `carriers` are in order of frequency.
    Outcome
    look(const cfloat* samples, uint64_t position, const std::vector<NumberedLevel>& carriers);
    //! Ends the open events.
    std::vector<Sighting> close();

    //! The band over its noise floor, when nothing was amiss. Empty before the first look.
    const std::vector<float>& usual() const { return d_usual; }
    //! Learns that afresh.
    void relearn();

private:
    //! Looks in a row, or nearly, that showed something in one guard band.
    struct Run {
        NumberedLevel below, above;
        uint64_t start, end = 0, raised_at = 0;
        size_t looks = 0, quiet_looks = 0;
        std::vector<double> excess = {}, expected = {}; //!< sums, over the floor
        double floor = 0;                               //!< the sum
    };

    Sighting sighting_of(const Run& run, const char* type) const;

    const RecordWriter& d_writer;
    std::vector<float> d_usual;
    bool d_is_learning;
    size_t d_looks = 0;
    uint64_t d_next_look = 0;
    std::map<std::pair<size_t, size_t>, Run> d_runs; //!< by the carriers on each side
};

} // namespace agon

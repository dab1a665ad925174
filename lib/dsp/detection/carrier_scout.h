// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detection/shared_floor.h"

namespace agon {

//! Looks for carriers beside those being watched: at first, whenever the spectrum rises somewhere,
//! and ever more seldom otherwise. Frequencies are in cycles an input sample.
class CarrierScout
{
public:
    //! Where the carriers are `settled`, as by a profile, even the first look finds newcomers.
    CarrierScout(const Geometry& geometry, double sample_rate_hz, bool settled);

    bool is_due(uint64_t position) const { return position >= d_next_glance; }
    //! Something has appeared: search as soon as the stream reaches `position`.
    void hasten(uint64_t position) { d_next_glance = d_next_search = position; }
    //! The input that an unfinished search waits for.
    uint64_t awaited_end() const { return d_awaited_end; }

    struct Unjudged {
        Hump hump;
        const char* reason;
    };
    struct Outcome {
        std::vector<Acquired> carriers; //!< each may overlap watched ones that have no lock
        std::vector<Unjudged> unjudged;
    };
    //! None while it waits for input: call again, with the same position and carriers.
    std::optional<Outcome> run(const SampleRing& ring,
                               uint64_t position,
                               bool input_ended,
                               const std::vector<Level>& watched);

private:
    struct Search {
        std::vector<Hump> humps; //!< their `power` is in input units
        bool retries;            //!< whether humps that failed before are tried again
        size_t surveyed = 0, tried = 0;
        Outcome outcome = {};
        std::vector<Hump> failed = {};
    };

    bool spectrum_rose(const Buffer<cfloat>& samples, const std::vector<Level>& watched);
    void
    consider(const Hump& hump, const Buffer<cfloat>& samples, const std::vector<Level>& watched);
    bool is_taken(double center, double width, const std::vector<Level>& watched) const;
    Outcome conclude(uint64_t position, const std::vector<Level>& watched);

    Geometry d_geometry;
    size_t d_patience; //!< the most input that a search may wait for, at the least
    bool d_settled;
    std::optional<float> d_floor;
    std::vector<float> d_usual;
    std::vector<Hump> d_failed;
    std::optional<Search> d_search;
    uint64_t d_next_glance = 0, d_next_search = 0, d_next_reaction = 0, d_awaited_end = 0;
    uint64_t d_search_pause, d_reaction_pause = 0;
};

//! Whether the half-power widths of a carrier and of something else overlap.
bool collides(const CarrierOutline& carrier, double center, double width);

} // namespace agon

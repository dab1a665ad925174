// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/carrier_search.h"

#include "dsp/numeric.h"

#include <utility>

namespace agon {
namespace {

//! A hump that fills the band is the receiver's own passband.
bool is_plausible(const Hump& hump) { return hump.power > 0 && hump.width < 0.7; }

//! Whether the carrier is all there is in its band.
bool stands_alone(const Measurement& m)
{
    std::vector<float> inside, outside;
    for (size_t bin = 0; bin < spectrum_bins; ++bin)
        if (m.usable(bin))
            (m.in_band(bin) ? inside : outside).push_back(m.residual[bin]);
    return outside.empty() || quantile(inside, 0.93) < 2.5f * median(outside);
}

} // namespace

CarrierSearch::CarrierSearch(const Preference& preference,
                             const Geometry& geometry,
                             double sample_rate_hz,
                             bool accept_uncancellable)
    : d_preference(preference),
      d_geometry(geometry),
      // A search costs about as much as watching 16 snapshots; slow streams can afford more.
      d_longest_pause(
          std::clamp<double>(0.1 * sample_rate_hz, geometry.length, 16 * default_snapshot_length)),
      d_accept_uncancellable(accept_uncancellable)
{
}

void CarrierSearch::reset(uint64_t position)
{
    d_due = position;
    d_pause = 0;
    d_candidates.reset();
}

void CarrierSearch::back_off(uint64_t position)
{
    d_pause = std::min(d_longest_pause, std::max(d_geometry.length, 2 * d_pause));
    d_due = position + std::max(d_pause, d_looked_ahead / 4);
    d_candidates.reset();
}

CarrierSearch::Outcome CarrierSearch::run(const SampleRing& ring,
                                          uint64_t position,
                                          bool input_ended,
                                          const std::optional<CarrierOutline>& earlier,
                                          bool earlier_present)
{
    Buffer<cfloat> samples;
    const auto fetch = [&](size_t count) {
        d_awaited_end = position + count;
        if (ring.end() < d_awaited_end && !input_ended)
            return false;
        samples.resize(std::min<uint64_t>(count, ring.end() - position));
        ring.copy(position, samples.size(), samples.data());
        for (cfloat& sample : samples)
            sample = std::isfinite(power_of(sample)) ? sample : 0;
        return true;
    };

    if (!d_candidates) {
        if (!fetch(survey_length))
            return { false, {} };
        d_preference.earlier = earlier;
        d_candidates = choose_humps(samples.data(), samples.size(), d_preference, d_seen);
        d_tried = d_looked_ahead = 0;
        d_saw_hump = !d_candidates->empty() && is_plausible(d_candidates->front());
    }
    std::optional<Carrier> found;
    for (; !found && d_tried < d_candidates->size(); ++d_tried) {
        const Hump& hump = (*d_candidates)[d_tried];
        if (!fetch(acquisition_length(hump, d_geometry)))
            return { false, {} };
        d_looked_ahead = std::max(d_looked_ahead, samples.size());
        found = try_hump(hump, samples, earlier_present);
    }
    if (!found && d_accept_uncancellable && d_saw_hump) {
        const Hump& hump = d_candidates->front();
        found.emplace(CarrierOutline{ hump.center, std::min(hump.width, 0.5), 0.1, {} },
                      d_geometry);
    }
    if (found && !std::exchange(d_knows_neighbours, true))
        std::copy_if(
            d_seen.begin(),
            d_seen.end(),
            std::back_inserter(d_preference.neighbours),
            [&](const Hump& hump) { return !found->outline().overlaps(hump.center, hump.width); });
    back_off(position);
    return { true, std::move(found) };
}

std::optional<Carrier>
CarrierSearch::try_hump(const Hump& hump, const Buffer<cfloat>& samples, bool earlier_present)
{
    auto acquired = acquire(samples.data(), samples.size(), hump, d_preference, d_geometry);
    if (!acquired)
        return {};
    const auto& earlier = d_preference.earlier;
    const CarrierOutline found = acquired->carrier.outline();
    const bool is_earlier =
        earlier && earlier->same_rate(found) && earlier->overlaps(found.center, found.symbol_rate);
    if (earlier && !is_earlier && (earlier_present || !stands_alone(acquired->measurement)))
        return {};
    return std::move(acquired->carrier);
}

} // namespace agon

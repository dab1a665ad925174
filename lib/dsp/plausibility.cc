// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/plausibility.h"

#include "dsp/numeric.h"

namespace agon {
namespace {

constexpr size_t most_symbols = 3000;
constexpr size_t orders = 4;
using Moments = std::array<cfloat, orders>;

void add_powers(Moments& moments, cfloat turn)
{
    cfloat power = 1;
    for (cfloat& moment : moments)
        moment += power *= turn;
}

} // namespace

bool looks_like_data(const cfloat* symbols,
                     const cfloat* decisions,
                     size_t count,
                     const Constellation& constellation)
{
    const auto points = constellation.points();
    std::vector<float> uses(points.size());
    std::vector<cfloat> errors(points.size()), directions;
    Moments steps{}, of_points{};
    for (const cfloat point : points) {
        directions.push_back(point / std::abs(point));
        add_powers(of_points, directions.back());
    }
    float used = 0, error_power = 1e-12f;
    cfloat previous = 0;
    for (size_t k = 0; k < count && used < most_symbols; ++k) {
        const size_t index = std::find(points.begin(), points.end(), decisions[k]) - points.begin();
        if (index == points.size()) // a header or a pilot
            continue;
        ++uses[index], ++used;
        errors[index] += symbols[k] - decisions[k];
        error_power += power_of(symbols[k] - decisions[k]);
        add_powers(steps, directions[index] * std::conj(previous));
        previous = directions[index];
    }
    if (used < 32)
        return false;
    const float chance = 4 / std::sqrt(used);

    // Every point is used about as often.
    float unevenness = 0;
    for (const float each : uses)
        unevenness += std::abs(each / used - 1.0f / points.size()) / 2;
    // The phase steps as independent symbols would have it; FSK favours a few steps.
    float habit = 0;
    for (size_t order = 0; order < orders; ++order)
        habit = std::max(
            habit,
            std::abs(steps[order] / used - power_of(of_points[order]) / square(points.size())));
    // Symbols scatter about their points, give or take an amplifier's twist of each ring.
    float displaced = 0;
    for (size_t i = 0; i < points.size(); ++i) {
        cfloat twist = 0;
        float ring_uses = 1e-6f;
        for (size_t j = 0; j < points.size(); ++j)
            if (std::abs(power_of(points[j]) - power_of(points[i])) < 1e-3f)
                twist += errors[j] * std::conj(directions[j]), ring_uses += uses[j];
        if (uses[i] > 0)
            displaced +=
                uses[i] * power_of(errors[i] / uses[i] - twist / ring_uses * directions[i]);
    }
    const float usual_habit = points.size() == 2 ? 0.45f : 0.15f; // BPSK is often sent unscrambled
    return unevenness < 0.12f + chance && habit < usual_habit + chance &&
           displaced < (0.1f + 3 * points.size() / used) * error_power + 1e-3f * used;
}

} // namespace agon

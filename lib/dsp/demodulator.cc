// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator.h"

#include "dsp/numeric.h"
#include "dsp/symbol_loops.h"

#include <volk/volk.h>

#include <numeric>
#include <optional>

namespace agon {
namespace {

constexpr size_t seam_blocks = 2; // on each side of a jump
constexpr size_t shortest_part_blocks = 5;

//! A tone or a narrow signal that outweighs the carrier would pass for PSK, but is predictable.
bool is_predictable(const cfloat* symbols, size_t count)
{
    cfloat power, lagged;
    volk_32fc_x2_conjugate_dot_prod_32fc(&power, symbols, symbols, count);
    volk_32fc_x2_conjugate_dot_prod_32fc(&lagged, symbols + 1, symbols, count - 1);
    return std::abs(lagged) > 0.55f * power.real();
}

//! The likeliest modulation, locked or not: a smaller one must not win by being easier to lock.
SymbolFit likeliest(const cfloat* symbols, size_t count, const Constellation& expected)
{
    constexpr float incumbent_nats = 0.03f;
    SymbolFit best = fit_symbols(symbols, count, expected, Effort::search);
    float to_beat = best.cost - incumbent_nats;
    for (size_t index = 0; index < modulation_names.size(); ++index) {
        const auto modulation = static_cast<Modulation>(index);
        if (modulation == expected.modulation())
            continue;
        SymbolFit fit = fit_symbols(symbols, count, Constellation(modulation), Effort::search);
        if (fit.cost < to_beat) {
            to_beat = fit.cost;
            best = std::move(fit);
        }
    }
    return best;
}

//! The expected constellation will do unless it fits as badly as a wrong one would.
SymbolFit fit_best(const cfloat* symbols, size_t count, const Expectation& expected)
{
    SymbolFit fit = fit_symbols(symbols, count, expected.constellation, Effort::track);
    const float margin_db = fit.margin_db();
    const bool is_new = expected.usual_noise == 0;
    const bool is_worse = (margin_db < 10 && fit.noise > 1.25f * expected.recent_noise) ||
                          (margin_db < 5 && fit.noise > 1.5f * expected.usual_noise);
    if (fit.locked && fit.all_points && !is_worse && !is_new)
        return fit;
    SymbolFit searched = likeliest(symbols, count, expected.constellation);
    // Interference smears a constellation until a denser one just fits.
    if (expected.is_named && searched.margin_db() < 2 &&
        searched.constellation.traits().size > expected.constellation.traits().size)
        searched.locked = false;
    return std::move(searched.cost < fit.cost || is_new ? searched : fit);
}

//! The block at which the mean of these powers jumps, if it clearly does.
std::optional<size_t> find_jump(const Track& block_power, double least_nats)
{
    const size_t blocks = block_power.size(), edge = seam_blocks + shortest_part_blocks;
    const double whole = std::accumulate(block_power.begin(), block_power.end(), 0.0);
    std::optional<size_t> jump;
    double before = 0, best = least_nats / block_symbols;
    for (size_t b = 1; b + edge <= blocks; ++b) {
        before += block_power[b - 1];
        const double left = before / b / (whole / blocks);
        const double right = (whole - before) / (blocks - b) / (whole / blocks);
        // Logarithms only where the quadratic approximation comes near.
        if (b < edge || b * square(left - 1) + (blocks - b) * square(right - 1) < best / 4)
            continue;
        const double gain = -(b * std::log(left) + (blocks - b) * std::log(right));
        if (gain > best)
            best = gain, jump = b;
    }
    return jump;
}

/*!
 * Fits the two sides of a jump apart. It counts only where the carrier itself changed: where
 * just the noise did, that is interference, and must stay in the residual.
 */
std::optional<Demodulation>
split_at(size_t block, const cfloat* symbols, size_t count, const Expectation& expected)
{
    const Span seam = { (block - seam_blocks) * block_symbols,
                        (block + seam_blocks) * block_symbols };
    const SymbolFit first = fit_best(symbols, seam.begin, expected);
    if (!first.locked)
        return {};
    SymbolFit fit = fit_best(symbols + seam.end, count - seam.end, expected);
    const float level_step_db = to_db(fit.energy / first.energy);
    const bool renamed = first.constellation.modulation() != fit.constellation.modulation();
    const bool same_noise = std::abs(to_db(fit.noise / first.noise)) < 2;
    if (!fit.locked || !(std::abs(level_step_db) > 0.5 || (renamed && same_noise)))
        return {};

    const float share = 1.0f * seam.begin / (count - seam.size());
    const auto mix = [&](float early, float late) { return share * early + (1 - share) * late; };
    const float first_noise = first.noise * first.energy, later_noise = fit.noise * fit.energy;
    fit.hidden =
        mix(first.hidden * first_noise, fit.hidden * later_noise) / mix(first_noise, later_noise);
    fit.energy = mix(first.energy, fit.energy);
    fit.noise = mix(first_noise, later_noise) / fit.energy;
    fit.cost = mix(first.cost, fit.cost);
    fit.frequency = share > 0.5 ? first.frequency : fit.frequency;
    fit.rebuilt.insert(fit.rebuilt.begin(), symbols, symbols + seam.end);
    std::copy(first.rebuilt.begin(), first.rebuilt.end(), fit.rebuilt.begin());
    return Demodulation{ std::move(fit), seam, level_step_db };
}

} // namespace

Demodulation demodulate(const cfloat* symbols, size_t count, const Expectation& expected)
{
    if (is_predictable(symbols, count))
        return {};
    Demodulation best{ fit_best(symbols, count, expected), {} };

    Track block_power(count / block_symbols);
    symbol_loops().block_powers(symbols, count, block_power.data());
    const auto level_jump = find_jump(block_power, 12);
    const auto error_jump = best.fit.coherent ? find_jump(best.fit.block_error, 40) : std::nullopt;
    for (const auto jump : { level_jump, error_jump }) {
        auto split = jump ? split_at(*jump, symbols, count, expected) : std::nullopt;
        constexpr float seam_nats = 30;
        if (split && split->fit.cost + seam_nats / count < best.fit.cost)
            best = std::move(*split);
    }
    return best;
}

} // namespace agon

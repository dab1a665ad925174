// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/lrfhss/bands.h"
#include "dsp/lrfhss/front_end.h"
#include "dsp/lrfhss/hops.h"
#include "dsp/lrfhss/lines.h"
#include "dsp/lrfhss/pulses.h"
#include "dsp/lrfhss/sweeps.h"

#include <array>
#include <cmath>
#include <numeric>

namespace agon::lrfhss {
namespace {

// The instances that the network makes of the three dense domains.
constexpr size_t image_instance_rows = 4, image_instance_columns = 12;
constexpr size_t spectrum_instances = 24, series_instances = 32;
constexpr size_t slow_sweep_rows = 8;

Tensor tensor_of(const char* name, const Map& map)
{
    return { name,
             { int64_t(map.rows), int64_t(map.columns) },
             { map.values.begin(), map.values.end() } };
}

//! What comes and goes in each pixel, then the level that stays, then the two sweep images.
AGON_WIDE_LOOPS Tensor image_of(const WideMap& map,
                                const SweepSearch& fast,
                                const SweepSearch& slow)
{
    constexpr size_t pixel_rows = wide_rows / image_rows, pixels = image_rows * image_columns;
    std::vector<float> values(2 * pixels);
    const float deviation = map.deviation * std::sqrt(2.0f * pixel_rows * cells_a_pixel);
    for (size_t y = 0; y * pixel_rows < map.rows; ++y) {
        std::array<float, grid_cells> sums{};
        for (size_t row = y * pixel_rows; row < (y + 1) * pixel_rows; ++row)
            for (size_t cell = 0; cell < grid_cells; ++cell)
                sums[cell] += map.level[row][first_grid_cell + cell];
        for (size_t x = 0; x < image_columns; ++x) {
            const float* first = &sums[x * cells_a_pixel];
            const float floor = map.floor.local[first_grid_cell + x * cells_a_pixel + 2];
            values[y * image_columns + x] =
                squash(std::accumulate(first, first + cells_a_pixel, 0.0f) / deviation);
            values[pixels + y * image_columns + x] =
                floor > 0 ? std::asinh(std::log(floor / map.floor.channel)) : 0;
        }
    }
    for (const SweepSearch* sweep : { &fast, &slow })
        values.insert(values.end(), sweep->image.values.begin(), sweep->image.values.end());
    return { "image", { 4, image_rows, image_columns }, std::move(values) };
}

class FloorFrontEnd : public FrontEnd
{
public:
    explicit FloorFrontEnd(const Channel& channel)
        : d_channel(channel), d_wide(wide_stft(channel)), d_narrow(channel)
    {
    }

    void push(const cfloat* samples, size_t count) override
    {
        d_wide.push(samples, count);
        d_narrow.stft().push(samples, count);
    }

    void restart() override
    {
        d_wide.restart();
        d_narrow.stft().restart();
    }

    std::optional<Features> finish() override
    {
        const auto floor = find_noise_floor(d_wide.power(), d_wide.rows_done());
        auto features = floor ? std::optional(describe(*floor)) : std::nullopt;
        restart();
        return features;
    }

private:
    static Stft wide_stft(const Channel& channel)
    {
        const size_t size = quick_size(channel.sample_rate_hz / channel.cell_hz());
        return { channel.record_samples(),
                 size,
                 wide_rows,
                 frames_a_wide_row(channel),
                 bins_around(channel, size, wide_cells, channel.cell_hz()) };
    }

    Features describe(const NoiseFloor& floor)
    {
        const WideMap wide = make_wide_map(d_wide.power(), d_wide.rows_done(), floor, d_channel);
        const SweepSearch fast = search_sweeps(wide, 1),
                          slow = search_sweeps(wide, slow_sweep_rows);
        NarrowMap narrow = d_narrow.map(floor);
        const long dc_cell =
            wide_cells / 2 - std::lround(d_channel.offset_hz / d_channel.cell_hz());
        const PulseSearch pulses =
            search_pulses(wide, narrow.has_dc_spike() ? std::optional(dc_cell) : std::nullopt);

        const double bandwidth_hz = d_channel.bandwidth_hz,
                     grid_hz = grid_cells * d_channel.cell_hz();
        std::vector<Box> boxes;
        add_grid(boxes, image_instance_rows, image_instance_columns, grid_hz);
        add_grid(boxes, 1, spectrum_instances, grid_hz);
        add_grid(boxes, series_instances, 1, bandwidth_hz);
        const Map lines = describe_lines(narrow, bandwidth_hz, boxes);
        const Map hops = describe_hops(narrow, bandwidth_hz, boxes);
        const std::vector<float> summary = { float(std::log(bandwidth_hz / standard_bandwidth_hz)),
                                             1 - float(wide.rows) / wide_rows,
                                             fast.score,
                                             fast.steepness,
                                             fast.two_way_score,
                                             fast.two_way_steepness,
                                             slow.score,
                                             slow.steepness,
                                             slow.two_way_score,
                                             slow.two_way_steepness,
                                             pulses.score,
                                             pulses.duty,
                                             pulses.log_cycles };
        return { { image_of(wide, fast, slow),
                   tensor_of("spectrum", describe_spectrum(narrow, d_channel)),
                   tensor_of("series", pulses.series),
                   tensor_of("lines", lines),
                   tensor_of("hops", hops),
                   { "summary", { int64_t(summary.size()) }, summary } },
                 std::move(boxes) };
    }

    const Channel d_channel;
    Stft d_wide;
    NarrowMapper d_narrow;
};

} // namespace

std::unique_ptr<FrontEnd> make_floor_front_end(const Channel& channel)
{
    return std::make_unique<FloorFrontEnd>(channel);
}

} // namespace agon::lrfhss

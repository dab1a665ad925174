// SPDX-License-Identifier: GPL-3.0-or-later
// The record at fine time and coarse frequency, where sweeps and pulses stand out.
#pragma once

#include "dsp/lrfhss/stft.h"

#include <optional>

namespace agon::lrfhss {

//! 512 µs rows, over the channel and 58 cells on either side.
constexpr size_t wide_rows = 4096, wide_cells = 256;
constexpr size_t first_channel_cell = (wide_cells - channel_cells) / 2;
//! The middle cells, which hold every hop after Doppler, make the image and the spectrum.
constexpr size_t grid_cells = 192, first_grid_cell = (wide_cells - grid_cells) / 2;
constexpr size_t image_rows = 32, image_columns = 48;
constexpr size_t cells_a_pixel = grid_cells / image_columns;

struct NoiseFloor {
    //! By wide cell; 0 outside the sampled band. It follows slopes and bands, but not tones.
    std::vector<float> local;
    float channel; //!< the median of those in the channel
};

//! Nothing if the channel holds no power, or infinite power.
std::optional<NoiseFloor> find_noise_floor(const Map& power, size_t rows);

//! ln(1 + power × scale). For weak signals it is 96% as good as power, and strong ones cannot
//! swamp a sum of it.
void compress(const float* power, const float* scale, size_t count, float* level);

//! Compressed power, less each cell's mean. Rows from `rows` on, and cells not sampled, are 0.
struct WideMap {
    const Map& level;
    size_t rows;
    const NoiseFloor& floor;
    //! What one value counts for in a long sum of noise: the sum's deviation over √count.
    float deviation;
};

//! Overwrites `power`.
WideMap make_wide_map(Map& power, size_t rows, const NoiseFloor& floor, const Channel& channel);

//! Frames that each row averages, so that no sample of a wide channel is left out.
size_t frames_a_wide_row(const Channel& channel);

//! Linear for scores of a few deviations and logarithmic beyond, so that features stay small.
float squash(float score);

} // namespace agon::lrfhss

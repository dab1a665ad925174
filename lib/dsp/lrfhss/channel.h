// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>

namespace agon::lrfhss {

constexpr double record_s = 2.097152;
constexpr double standard_bandwidth_hz = 136718.75;
//! A channel of any width is this many cells. In the standard one a cell is 977 Hz.
constexpr size_t channel_cells = 140;

//! Where the uplink channel lies in a sampled band.
struct Channel {
    double sample_rate_hz;
    double offset_hz = 0;
    double bandwidth_hz = standard_bandwidth_hz;

    //! Throws std::invalid_argument, saying why, unless the samples cover the channel.
    void check() const;
    size_t record_samples() const;
    double cell_hz() const { return bandwidth_hz / channel_cells; }
};

//! Seconds from the start of a record, and hertz from the centre of the channel.
struct Box {
    float start_s, end_s, lower_hz, upper_hz;
};

} // namespace agon::lrfhss

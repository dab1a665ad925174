// SPDX-License-Identifier: GPL-3.0-or-later
// The record at fine frequency and coarse time, where tones stand out from the hops' modulation.
#pragma once

#include "dsp/lrfhss/wide_map.h"

namespace agon::lrfhss {

//! Whatever the channel's width, bins are near 30.5 Hz: a sixteenth of an LR-FHSS channel step.
constexpr double nominal_bin_hz = 30.517578125;
constexpr size_t narrow_rows = 128;
//! Bins of nothing at each end of a row, so that the teeth of a comb need no bounds checks.
constexpr long margin_bins = 512;

struct NarrowMap {
    //! Over the local noise floor.
    const Map& power;
    //! Compressed power less that of the bins 3 to 6 away: 0 for noise, little for GMSK.
    Map& contrast;
    size_t rows;
    long first_bin, end_bin; //!< those that were sampled
    double bin_hz, center_bin, dc_bin;
    const std::vector<float>& floor_ratio; //!< each bin's floor over the channel's

    float frequency_hz(double bin) const { return (bin - center_bin) * bin_hz; }
    long bin_at(double frequency_hz) const;
    //! The mean of a map over the rows and the bins [first, last]; 0 outside the record.
    float mean(const Map& map, long first_row, long row_count, long first, long last) const;
    //! Whether DC lies in the map, and is 20 dB over the noise most of the time.
    bool has_dc_spike() const;
    //! A feature: 1 at DC, where receivers put a spike, and fading within a kilohertz.
    float nearness_to_dc(long bin) const;
};

//! Makes the long transform of a channel's records, and their narrow maps.
class NarrowMapper
{
public:
    explicit NarrowMapper(const Channel& channel);

    Stft& stft() { return d_stft; }
    //! Valid until more is pushed into stft().
    NarrowMap map(const NoiseFloor& floor);

private:
    const Channel d_channel;
    const size_t d_size;
    const double d_bin_hz;
    const std::vector<long> d_bins;
    Stft d_stft;
    Map d_contrast;
    std::vector<float> d_floor_ratio;
};

} // namespace agon::lrfhss

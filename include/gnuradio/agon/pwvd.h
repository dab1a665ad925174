// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/agon/api.h>
#include <gnuradio/block.h>

#include <string>

namespace gr::agon {

/// The pseudo Wigner-Ville distribution of a complex stream, alias-free over the whole band.
///
/// N samples give N / hop columns of `bins` floats, −fs/2 first, in linear power. Column j
/// describes samples [j·hop, (j + 1)·hop) and carries their tags.
class AGON_API pwvd : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<pwvd>;

    /// \param window length of the Hamming lag window, in samples
    /// \param hop samples a column
    /// \param bins floats a column
    /// \param time_smoothing samples averaged, around the middle of the hop
    /// \param form "complex"; "iq", with one output for I and one for Q; or "spectrogram",
    ///        smoothed over the whole hop, which ignores `window` and `time_smoothing`
    static sptr make(int window = 256,
                     int hop = 128,
                     int bins = 128,
                     int time_smoothing = 1,
                     const std::string& form = "complex");
};

} // namespace gr::agon

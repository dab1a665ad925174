// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

namespace gr::agon {

/// Whether input 0 has ended and all of it has been consumed. The scheduler ends a block whose
/// forecast an ended input cannot meet, so a block with something to flush forecasts zero then.
inline bool input_is_exhausted(const gr::block& block)
{
    const buffer_reader_sptr reader = block.detail()->input(0);
    const gr::thread::scoped_lock lock(*reader->mutex());
    return reader->done() && reader->items_available() == 0;
}

} // namespace gr::agon

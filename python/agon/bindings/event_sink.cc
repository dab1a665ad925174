// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/agon/event_sink.h>

#include "shared_methods.h"

void bind_event_sink(py::module_& m)
{
    using gr::agon::event_sink;
    py::class_<event_sink, gr::sync_block, gr::block, gr::basic_block, event_sink::sptr> block(
        m,
        "event_sink",
        "Writes the records in a stream's agon_* tags as JSON Lines; '-' is standard output.");
    block.def(init_with_paths(&event_sink::make),
              py::arg("path"),
              py::arg("snapshots") = false,
              py::arg("item_size") = sizeof(gr_complex));
    def_fallible(block);
}

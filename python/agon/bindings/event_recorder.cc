// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/agon/event_recorder.h>

#include "shared_methods.h"

void bind_event_recorder(py::module_& m)
{
    using gr::agon::event_recorder;
    py::class_<event_recorder, gr::sync_block, gr::block, gr::basic_block, event_recorder::sptr>
        block(m,
              "event_recorder",
              "Saves the IQ before and during each tagged event as SigMF, within a disk budget.");
    block
        .def(init_with_paths(&event_recorder::make),
             py::arg("folder"),
             py::arg("samp_rate"),
             py::arg("before_s") = 1.0,
             py::arg("budget_mb") = 2000.0,
             py::arg("memory_mb") = 256.0,
             py::arg("overload") = "wait",
             py::arg("center_freq") = py::none(),
             py::arg("first_sample") = 0)
        .def("set_samp_rate", &event_recorder::set_samp_rate, py::arg("samp_rate"))
        .def("set_center_freq", &event_recorder::set_center_freq, py::arg("center_freq"))
        .def("set_before_s", &event_recorder::set_before_s, py::arg("before_s"));
    def_fallible(block);
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/agon/patcher.h>

#include <pybind11/pybind11.h>

namespace py = pybind11;

void bind_patcher(py::module_& m)
{
    using gr::agon::patcher;
    py::class_<patcher, gr::block, gr::basic_block, patcher::sptr>(
        m,
        "patcher",
        "Cuts every `columns` columns, from one input a channel, into one item of tokens.")
        .def(py::init(&patcher::make),
             py::arg("channels") = 2,
             py::arg("columns") = 16,
             py::arg("bins") = 128,
             py::arg("patch_columns") = 16,
             py::arg("patch_bins") = 16);
}

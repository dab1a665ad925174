// SPDX-License-Identifier: GPL-3.0-or-later
// view(), for the monitor's engine and for its block.
#pragma once

#include <pybind11/complex.h>
#include <pybind11/numpy.h>

template <class Class>
void def_view(Class& monitor)
{
    namespace py = pybind11;
    using namespace py::literals;
    monitor.def(
        "view",
        [](const typename Class::type& self) -> py::object {
            const auto view = [&] {
                py::gil_scoped_release unlocked;
                return self.view();
            }();
            if (!view)
                return py::none();
            const auto array = [](const auto& values) {
                return py::array(values.size(), values.data());
            };
            return py::dict("sample_start"_a = view->sample_start,
                            "sample_count"_a = view->sample_count,
                            "locked"_a = view->locked,
                            "frequency_hz"_a = array(view->frequency_hz),
                            "spectrum_db"_a = array(view->spectrum_db),
                            "residual_db"_a = array(view->residual_db),
                            "symbols"_a = array(view->symbols));
        },
        "The latest whole snapshot as a dict, or None before the first: sample_start, "
        "sample_count, locked, and the arrays frequency_hz, spectrum_db, residual_db and symbols. "
        "The work is done in the call, which is safe from any thread.");
}

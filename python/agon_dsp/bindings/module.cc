// SPDX-License-Identifier: GPL-3.0-or-later
#include <pybind11/pybind11.h>

namespace py = pybind11;

void bind_canceller(py::module_& m);
void bind_lrfhss(py::module_& m);
void bind_lrfhss_judge(py::module_& m);
void bind_monitor(py::module_& m);
void bind_patches(py::module_& m);
void bind_pwvd(py::module_& m);
void bind_recognizer(py::module_& m);

PYBIND11_MODULE(_native, m)
{
    m.doc() = "The C++ kernels that the GNU Radio blocks run.";

    bind_canceller(m);
    bind_lrfhss(m);
    bind_patches(m);
    bind_pwvd(m);

#ifndef AGON_KERNELS_ONLY
    bind_lrfhss_judge(m);
    bind_monitor(m);
    bind_recognizer(m);
#endif
}

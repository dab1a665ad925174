// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/agon/pwvd.h>

#include <pybind11/pybind11.h>

namespace py = pybind11;

void bind_pwvd(py::module_& m)
{
    using gr::agon::pwvd;
    py::class_<pwvd, gr::block, gr::basic_block, pwvd::sptr>(
        m,
        "pwvd",
        "The pseudo Wigner-Ville distribution: one column of `bins` floats, -fs/2 first, for "
        "every `hop` samples. `form` is 'complex', 'iq' (two outputs) or 'spectrogram'.")
        .def(py::init(&pwvd::make),
             py::arg("window") = 256,
             py::arg("hop") = 128,
             py::arg("bins") = 128,
             py::arg("time_smoothing") = 1,
             py::arg("form") = "complex");
}

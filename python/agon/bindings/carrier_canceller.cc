// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/agon/carrier_canceller.h>

#include "shared_methods.h"

void bind_carrier_canceller(py::module_& m)
{
    using gr::agon::carrier_canceller;
    py::class_<carrier_canceller, gr::block, gr::basic_block, carrier_canceller::sptr> block(
        m,
        "carrier_canceller",
        "Finds the strongest carrier and subtracts it. Outputs the carrier and the residual at 2.5 "
        "samples a symbol, with an agon_canceller tag on each snapshot.");
    block.def(init_with_paths(&carrier_canceller::make),
              py::arg("samp_rate"),
              py::arg("offset") = py::none(),
              py::arg("symbol_rate") = py::none(),
              py::arg("snapshot_symbols") = 6554,
              py::arg("profile") = "",
              py::arg("threads") = -1);
    def_fallible(block);
}

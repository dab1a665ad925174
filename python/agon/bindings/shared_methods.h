// SPDX-License-Identifier: GPL-3.0-or-later
// What the bindings of several blocks have in common.
#pragma once

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

namespace py = pybind11;

/// `make`, taking a path object wherever it takes a string.
template <class Block, class... Arguments>
auto init_with_paths(Block (*make)(Arguments...))
{
    return py::init(
        [make](std::conditional_t<std::is_same_v<Arguments, const std::string&>,
                                  std::filesystem::path,
                                  Arguments>... arguments) { return make(arguments...); });
}

template <class Class>
void def_fallible(Class& block)
{
    using Block = typename Class::type;
    block
        .def_property_readonly(
            "error",
            [](const Block& self) -> py::object {
                const auto error = self.error();
                // It may quote a file's name, which need not be UTF-8.
                return error ? py::bytes(*error).attr("decode")("utf-8", "replace") : py::none();
            },
            "Why the block ended its stream early, or None.")
        .def(
            "set_print_error",
            [](Block& self, bool print) { self.set_print_error(print); },
            py::arg("print"),
            "Whether a failure is also printed on standard error, as it is by default.");
}

template <class Class>
void def_reporter(Class& block)
{
    def_fallible(block);
    block.def(
        "summary",
        [](typename Class::type& self) -> py::object {
            std::optional<std::string> json;
            {
                py::gil_scoped_release unlocked;
                json = self.summary();
            }
            return json ? py::module_::import("json").attr("loads")(*json) : py::none();
        },
        "The summary record as a dict, once the flowgraph has ended or been stopped; else None.");
    block.def(
        "status",
        [](const typename Class::type& self) {
            return py::module_::import("json").attr("loads")(self.status());
        },
        "A dict of the state (clean, interference, no_carrier or no_data), the latest result and "
        "the totals so far. Cheap, and safe from any thread.");
}

template <class Class>
void def_iq_reporter(Class& block)
{
    using Block = typename Class::type;
    def_reporter(block);
    block
        .def(
            "set_samp_rate",
            [](Block& self, double rate) { self.set_samp_rate(rate); },
            py::arg("samp_rate"))
        .def(
            "set_center_freq",
            [](Block& self, std::optional<double> hz) { self.set_center_freq(hz); },
            py::arg("center_freq"))
        .def(
            "tuning",
            [](const Block& self) {
                return py::module_::import("json").attr("loads")(self.tuning());
            },
            "A dict of sample_rate, center_hz and first_sample, as setters and tags have left "
            "them; for LR-FHSS also the channel's offset_hz and bandwidth_hz.")
        .def(
            "end",
            [](Block& self) {
                if (const auto detail = self.detail())
                    detail->input(0)->set_done(true);
            },
            "Ends a running block's input as the end of a file would, even if its source has "
            "hung.");
}

template <class Class>
void def_snapshot_judge(Class& block)
{
    using Block = typename Class::type;
    block
        .def(
            "set_false_alarm_rate",
            [](Block& self, double rate) { self.set_false_alarm_rate(rate); },
            py::arg("false_alarm_rate"))
        .def(
            "set_false_events_per_day",
            [](Block& self, double count) { self.set_false_events_per_day(count); },
            py::arg("false_events_per_day"));
}

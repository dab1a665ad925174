// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detection/monitor.h"

#include "arrays.h"

using namespace agon;

namespace {

template <class Work>
py::object records_of(Work work)
{
    std::string text;
    {
        py::gil_scoped_release unlocked;
        Records records;
        work(records);
        text = Record(std::move(records)).dump(-1, ' ', false, Record::error_handler_t::replace);
    }
    return py::module_::import("json").attr("loads")(text);
}

} // namespace

void bind_monitor(py::module_& m)
{
    const MonitorSettings defaults;
    py::class_<Monitor>(m, "Monitor", "The interference_monitor block's engine, without GNU Radio.")
        .def(py::init([](double sample_rate_hz,
                         std::string model_path,
                         std::string profile_path,
                         double false_alarm_rate,
                         double false_events_per_day,
                         int snapshot_symbols,
                         std::optional<double> offset_hz,
                         std::optional<double> symbol_rate_hz,
                         int threads) {
                 return std::make_unique<Monitor>(MonitorSettings{ { sample_rate_hz,
                                                                     model_path,
                                                                     profile_path,
                                                                     false_alarm_rate,
                                                                     false_events_per_day,
                                                                     snapshot_symbols,
                                                                     {},
                                                                     0 },
                                                                   offset_hz,
                                                                   symbol_rate_hz,
                                                                   threads });
             }),
             py::arg("sample_rate_hz"),
             py::arg("model_path"),
             py::kw_only(),
             py::arg("profile_path") = "",
             py::arg("false_alarm_rate") = defaults.false_alarm_rate,
             py::arg("false_events_per_day") = defaults.false_events_per_day,
             py::arg("snapshot_symbols") = defaults.snapshot_symbols,
             py::arg("offset_hz") = py::none(),
             py::arg("symbol_rate_hz") = py::none(),
             py::arg("threads") = defaults.threads)
        .def(
            "feed",
            [](Monitor& monitor, const Samples& samples) {
                return records_of([&](Records& records) {
                    monitor.tracker().feed(
                        samples.data(), samples.size(), false, [&](Snapshot& snapshot) {
                            monitor.detector().report(snapshot, records);
                        });
                });
            },
            py::arg("samples"),
            "Returns the records that these samples complete.")
        .def(
            "finish",
            [](Monitor& monitor) {
                return records_of([&](Records& records) { monitor.finish(records); });
            },
            "Returns the remaining records, the summary last.");
}

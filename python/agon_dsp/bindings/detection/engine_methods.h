// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "arrays.h"
#include "dsp/detection/stream_engine.h"

template <class Work>
py::object records_of(Work work)
{
    using agon::Record;
    std::string text;
    {
        py::gil_scoped_release unlocked;
        agon::Records records;
        work(records);
        text = Record(std::move(records)).dump(-1, ' ', false, Record::error_handler_t::replace);
    }
    return py::module_::import("json").attr("loads")(text);
}

template <class Class>
void def_stream_engine(Class& engine)
{
    using Engine = typename Class::type;
    engine
        .def(
            "feed",
            [](Engine& self, const Samples& samples) {
                return records_of(
                    [&](auto& records) { self.feed(samples.data(), samples.size(), records); });
            },
            py::arg("samples"),
            "Returns the records that these samples complete.")
        .def(
            "skip",
            [](Engine& self, uint64_t count) {
                return records_of([&](auto& records) { self.skip(count, records); });
            },
            py::arg("count"),
            "Leaves out so many samples, as a block does under overload, and returns the records.")
        .def(
            "finish",
            [](Engine& self) { return records_of([&](auto& records) { self.finish(records); }); },
            "Returns the remaining records, the summary last.");
}

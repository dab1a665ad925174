// SPDX-License-Identifier: GPL-3.0-or-later
#include "reporting_block.h"

#include "record_pmt.h"
#include "warn.h"

namespace gr::agon {
namespace {

using ::agon::Record;

/// The settings of a `calibrate` command, with defaults for those it leaves out.
Record calibration_request(const Record& message)
{
    if (!message.is_object() || message.value("command", Record()) != "calibrate")
        throw std::invalid_argument("expected a dictionary whose `command` is calibrate");
    Record request = {
        { "command", "" }, { "snapshots", 200 }, { "path", "" }, { "fixed_gain", false }
    };
    for (const auto& [key, value] : message.items()) {
        if (!request.contains(key))
            throw std::invalid_argument("calibrate takes snapshots, path and fixed_gain, not " +
                                        key);
        Record& setting = request[key];
        if (setting.is_number() ? !value.is_number_integer() : value.type() != setting.type())
            throw std::invalid_argument(
                key + " must be a " + (setting.is_number() ? "whole number" : setting.type_name()));
        setting = value;
    }
    return request;
}

} // namespace

ReportingBlock::ReportingBlock(const ::agon::DetectorSettings& settings)
{
    if (!std::isfinite(settings.center_hz.value_or(0)))
        throw std::invalid_argument("the centre frequency must be a finite number");
    message_port_register_out(d_results_port);
    message_port_register_out(d_events_port);
    const pmt::pmt_t control_port = pmt::intern("control");
    message_port_register_in(control_port);
    set_msg_handler(control_port, [this](const pmt::pmt_t& message) { obey(message); });
}

bool ReportingBlock::start()
{
    const std::lock_guard lock(d_summary_mutex);
    EngineBlock::start();
    d_stopped = false;
    if (taken() == 0)
        d_summary.reset();
    return true;
}

bool ReportingBlock::stop()
{
    const std::lock_guard lock(d_summary_mutex);
    d_stopped = true;
    return EngineBlock::stop();
}

std::optional<std::string> ReportingBlock::summary()
{
    const std::lock_guard lock(d_summary_mutex);
    // stop() cannot do this, since lock() calls it too.
    if (d_stopped)
        end_stream();
    return d_summary;
}

void ReportingBlock::publish(const Record& record, uint64_t position)
{
    const RecordType& type = *type_of(record);
    if (std::string_view(type.name) == "summary") {
        const std::lock_guard lock(d_summary_mutex);
        d_summary = to_json(record);
    }
    const pmt::pmt_t& port = type.is_result ? d_results_port : d_events_port;
    if (!has_output() && pmt::is_null(message_subscribers(port)))
        return;
    const pmt::pmt_t dictionary = to_pmt(record);
    message_port_pub(port, dictionary);
    place(position, type.tag_key, dictionary);
}

void ReportingBlock::obey(const pmt::pmt_t& message)
{
    try {
        const Record request = calibration_request(from_pmt(message));
        engine().calibrate(request["snapshots"], request["fixed_gain"], request["path"]);
    } catch (const std::exception& error) {
        warn(name(), std::string("control message ignored: ") + error.what());
    }
}

} // namespace gr::agon

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detection/detector.h"
#include "engine_block.h"

#include <gnuradio/agon/reporter.h>

namespace gr::agon {

/// The tags and messages of a block around a Detector.
class ReportingBlock : public EngineBlock, virtual public reporter
{
public:
    bool start() override;
    bool stop() override;
    std::optional<std::string> summary() override;

protected:
    /// Throws at settings that the engine does not check itself.
    explicit ReportingBlock(const ::agon::DetectorSettings& settings);

    virtual ::agon::Detector& engine() = 0;
    /// Sends the record as a message now, and as a tag at this output position.
    void publish(const ::agon::Record& record, uint64_t position);

private:
    void obey(const pmt::pmt_t& message);

    const pmt::pmt_t d_results_port = pmt::intern("results"), d_events_port = pmt::intern("events");
    std::recursive_mutex d_summary_mutex; ///< summary() comes from the application's thread
    std::optional<std::string> d_summary;
    bool d_stopped = false;
};

} // namespace gr::agon

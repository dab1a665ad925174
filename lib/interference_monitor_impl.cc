// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/agon/interference_monitor.h>

#include "dsp/detection/monitor.h"
#include "model_path.h"
#include "record_pmt.h"
#include "reporting_block.h"
#include "stream_marks.h"

#include <gnuradio/io_signature.h>

namespace gr::agon {
namespace {

constexpr uint64_t most_held_samples = (128 << 20) / sizeof(gr_complex);
// The default buffer costs 25,000 thread switches a second at 100 MS/s.
constexpr long output_buffer_samples = 1 << 17;

class interference_monitor_impl : public interference_monitor, public ReportingBlock
{
public:
    interference_monitor_impl(const ::agon::MonitorSettings& settings, bool hold)
        : gr::block("interference_monitor",
                    io_signature::make(1, 1, sizeof(gr_complex)),
                    io_signature::make(0, 1, sizeof(gr_complex))),
          ReportingBlock(settings),
          d_settings(settings),
          d_most_held(hold ? most_held_samples : 0)
    {
        set_min_output_buffer(0, output_buffer_samples);
        restart();
    }

private:
    ::agon::Detector& engine() override { return d_monitor->detector(); }

    // Reconfiguring a flowgraph must not cost an open event, held IQ or a learned profile.
    bool can_resume() const override { return true; }

    void restart() override
    {
        d_monitor = std::make_unique<::agon::Monitor>(d_settings);
        d_monitor->tracker().keep_from(0);
    }

    size_t room() const override { return d_monitor->tracker().room(); }

    void take(const void* items, size_t count, const std::vector<tag_t>& tags) override
    {
        for (const tag_t& tag : tags)
            place(tag);
        push_marked(d_monitor->tracker(),
                    static_cast<const gr_complex*>(items),
                    count,
                    marks_of(tags),
                    [&](const ::agon::StreamMark& mark) {
                        // Otherwise the threads' timing would decide which records a mark affects.
                        settle();
                        d_monitor->mark(mark, d_records);
                        publish_records();
                    });
    }

    bool collect(bool wait) override
    {
        d_monitor->poll(wait, d_records);
        return publish_records();
    }

    void finish() override
    {
        d_monitor->finish(d_records);
        publish_records();
    }

    uint64_t ready_end() const override
    {
        if (has_ended())
            return taken();
        // One sample stays to carry the summary, and another for results that are still to come.
        return std::min(all_but(is_settled() ? 1 : 2),
                        std::max(d_monitor->tracker().position(), all_but(d_most_held)));
    }

    void release(size_t count, const gr_vector_void_star& outputs) override
    {
        ::agon::CarrierTracker& tracker = d_monitor->tracker();
        for (void* output : outputs)
            tracker.input().copy(released(), count, static_cast<gr_complex*>(output));
        tracker.keep_from(released() + count);
    }

    /// Events and notices go with the snapshot or gap that decided them, which follows them.
    /// What the end of the stream decided goes on the last sample.
    bool publish_records()
    {
        const auto is_result = [](const auto& record) { return type_of(record)->is_result; };
        for (auto record = d_records.begin(); record != d_records.end(); ++record) {
            const auto result = std::find_if(record, d_records.end(), is_result);
            publish(*record,
                    result == d_records.end()
                        ? all_but(1)
                        : result->at("sample_start").get<uint64_t>() - d_settings.first_sample);
        }
        return !std::exchange(d_records, {}).empty();
    }

    const ::agon::MonitorSettings d_settings;
    const uint64_t d_most_held;
    std::unique_ptr<::agon::Monitor> d_monitor;
    ::agon::Records d_records;
};

} // namespace

interference_monitor::sptr interference_monitor::make(double samp_rate,
                                                      const std::string& profile,
                                                      const std::string& model,
                                                      double false_alarm_rate,
                                                      double false_events_per_day,
                                                      std::optional<double> offset,
                                                      std::optional<double> symbol_rate,
                                                      int snapshot_symbols,
                                                      bool hold,
                                                      std::optional<double> center_freq,
                                                      uint64_t first_sample,
                                                      int threads)
{
    const ::agon::MonitorSettings settings{ { samp_rate,
                                              model_path(model),
                                              profile,
                                              false_alarm_rate,
                                              false_events_per_day,
                                              snapshot_symbols,
                                              center_freq,
                                              first_sample },
                                            offset,
                                            symbol_rate,
                                            threads };
    return gnuradio::make_block_sptr<interference_monitor_impl>(settings, hold);
}

} // namespace gr::agon

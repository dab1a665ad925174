// SPDX-License-Identifier: GPL-3.0-or-later
// gr-uhd's tags: rx_time, rx_rate and rx_freq.
#pragma once

#include "dsp/detection/detector.h"

#include <gnuradio/tags.h>

#include <map>

namespace gr::agon {

using StreamMarks = std::map<uint64_t, ::agon::StreamMark>; ///< by position

bool is_stream_mark(const tag_t& tag);
/// Tags with other keys, or with malformed values, are ignored.
StreamMarks marks_of(const std::vector<tag_t>& tags);

/// Finds where a stream breaks as Detector::breaks_at does, for a block that has no model.
class StreamBreaks
{
public:
    explicit StreamBreaks(double sample_rate_hz) : d_stream(sample_rate_hz, 0) {}
    /// Takes every mark, in order.
    bool breaks_at(uint64_t position, const ::agon::StreamMark& mark);

private:
    ::agon::RecordWriter d_stream;
};

/// Pushes samples into `tracker`, calling `mark` just before each one that is marked.
template <class Mark>
void push_marked(::agon::CarrierTracker& tracker,
                 const ::agon::cfloat* samples,
                 size_t count,
                 const StreamMarks& marks,
                 Mark mark)
{
    const uint64_t first = tracker.input().end();
    const auto push_until = [&](uint64_t end) {
        if (const uint64_t next = tracker.input().end(); end > next)
            tracker.push(samples + (next - first), end - next);
    };
    for (const auto& [position, each] : marks) {
        push_until(position);
        mark(each);
    }
    push_until(first + count);
}

} // namespace gr::agon

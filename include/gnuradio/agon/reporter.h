// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/agon/fallible.h>

namespace gr::agon {

/// A block that reports records (docs/records.md) as PMT dictionaries. Any thread may call.
///
/// Tags: agon_snapshot or agon_record, agon_gap, agon_event_start, agon_event_end, agon_notice,
/// agon_summary. Message outputs: `results` (the first three) and `events` (the rest).
class AGON_API reporter : virtual public fallible
{
public:
    /// The summary record as JSON. None until the stream has ended, or if the block failed.
    /// After the flowgraph was stopped, asking for it ends the stream.
    virtual std::optional<std::string> summary() = 0;
    /// The state, the latest result and the totals so far, as JSON.
    virtual std::string status() const = 0;
};

/// A reporter that takes IQ. A change is a gap, as after an rx_rate or rx_freq tag.
class AGON_API iq_reporter : virtual public reporter
{
public:
    virtual void set_samp_rate(double samp_rate) = 0;
    /// None changes nothing.
    virtual void set_center_freq(std::optional<double> center_freq) = 0;
    /// As JSON: the rate and centre that setters and tags have left, and the first sample.
    virtual std::string tuning() const = 0;
};

/// The controls of a block that judges snapshots. Any thread may call.
///
/// Message input `control`: {command: "calibrate", snapshots: 200, path: "", fixed_gain: false}.
class AGON_API snapshot_judge
{
public:
    virtual ~snapshot_judge() = default;

    virtual void set_false_alarm_rate(double false_alarm_rate) = 0;
    virtual void set_false_events_per_day(double false_events_per_day) = 0;
};

} // namespace gr::agon

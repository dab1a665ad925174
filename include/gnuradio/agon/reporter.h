// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/agon/fallible.h>

namespace gr::agon {

/// A block that judges snapshots and reports records (docs/records.md) as PMT dictionaries.
///
/// Tags: agon_snapshot, agon_gap, agon_event_start, agon_event_end, agon_notice, agon_summary.
/// Message outputs: `results` (snapshots and gaps) and `events` (the rest).
/// Message input `control`: {command: "calibrate", snapshots: 200, path: "", fixed_gain: false}.
class AGON_API reporter : virtual public fallible
{
public:
    /// The summary record as JSON. None until the stream has ended, or if the block failed.
    /// After the flowgraph was stopped, asking for it ends the stream.
    virtual std::optional<std::string> summary() = 0;
};

} // namespace gr::agon

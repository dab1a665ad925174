// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detection/records.h"

namespace agon {

//! What a stream's records add up to so far; see `status()` in docs/blocks.md.
class Status
{
public:
    void add(const Record& record);
    Record to_record() const;

private:
    void add_result(const Record& result);

    std::optional<bool> d_interference;
    Record d_reason, d_probability, d_cnr_db, d_inr_db, d_kind, d_labels = Record::array();
    bool d_has_data = false, d_in_event = false, d_stalled = false, d_after_gap = false;
    uint64_t d_samples_in = 0, d_samples_judged = 0, d_samples_lost = 0, d_gaps = 0, d_events = 0;
};

} // namespace agon

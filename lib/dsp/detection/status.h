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
    //! How many of its samples no earlier record has covered.
    uint64_t cover(const Record& record);
    Record carriers() const;

    struct Latest {
        uint64_t end = 0;
        std::optional<bool> interference;
        Record carrier, reason, probability, cnr_db, inr_db, kind, labels = Record::array();
    };
    std::map<size_t, Latest> d_latest;        //!< by carrier
    std::map<uint64_t, size_t> d_open_events; //!< each one's carrier, by id
    Record d_reason;                          //!< why there is no data
    bool d_has_data = false, d_stalled = false, d_after_gap = false;
    uint64_t d_covered_end = 0;
    uint64_t d_samples_in = 0, d_samples_judged = 0, d_samples_lost = 0, d_gaps = 0, d_events = 0;
};

} // namespace agon

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detection/records.h"

namespace agon {

constexpr const char* reason_not_finite = "samples are NaN or infinite";

//! Accounts for every input sample: judged or why not, and whether the receiver clipped.
class Coverage
{
public:
    explicit Coverage(const RecordWriter& writer) : d_writer(writer) {}

    //! `reason` is null for what was judged. Clipping adds a notice, once while it goes on.
    void add(uint64_t start, uint64_t count, const char* reason, float clipped, Records& records);
    //! The same for samples that there was no time to examine, with their gap.
    void skip(uint64_t start, uint64_t count, Records& records);

    //! The fields that every summary begins with.
    Record summary(uint64_t events) const;

private:
    const RecordWriter& d_writer;
    uint64_t d_samples_in = 0, d_samples_judged = 0, d_samples_clipping = 0;
    std::map<std::string, uint64_t> d_unjudged;
    std::optional<uint64_t> d_clipping_end;
};

//! Whether this record is a gap from Coverage::skip().
bool is_skip(const Record& record);

//! A summary's `versions`.
Record versions();

} // namespace agon

// SPDX-License-Identifier: GPL-3.0-or-later
// What users see. Tags, messages and JSON Lines all carry these records; see docs/records.md.
#pragma once

#include "dsp/detection/events.h"

#include <nlohmann/json.hpp>

namespace agon {

using Record = nlohmann::ordered_json;

struct Timestamp {
    uint64_t whole_s;
    double fraction_s;
};

//! Puts positions and frequencies in the terms of the stream that they came from.
class RecordWriter
{
public:
    //! `first_sample` is added to every position, for a stream that starts inside a file.
    RecordWriter(double sample_rate_hz, uint64_t first_sample)
        : sample_rate_hz(sample_rate_hz), d_first_sample(first_sample)
    {
    }

    double sample_rate_hz;
    std::optional<double> center_hz;

    void set_time(uint64_t position, Timestamp time) { d_time = time, d_time_position = position; }
    //! How much later this sample is than counting from the last set_time() would have it.
    int64_t samples_lost(uint64_t position, Timestamp time) const;

    Record snapshot(const Verdict& verdict, bool locked) const;
    Record event(const char* type, const Event& event) const;
    Record
    notice(uint64_t start, uint64_t count, const char* name, const std::string& message) const;
    Record gap(uint64_t start,
               uint64_t count,
               const char* reason,
               std::optional<uint64_t> samples_lost) const;
    Record carrier(const CarrierOutline& outline) const;

private:
    Record begin(const char* type, uint64_t start, uint64_t count) const;
    double frequency_hz(double cycles) const
    {
        return center_hz.value_or(0) + cycles * sample_rate_hz;
    }

    uint64_t d_first_sample;
    std::optional<Timestamp> d_time;
    uint64_t d_time_position = 0;
};

//! Two decimals, or null for what is unknown or not finite.
Record decibels(std::optional<double> value);

} // namespace agon

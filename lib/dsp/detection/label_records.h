// SPDX-License-Identifier: GPL-3.0-or-later
// The records of the LR-FHSS recogniser; see docs/records.md.
#pragma once

#include "dsp/detection/label_events.h"
#include "dsp/detection/lrfhss_model.h"
#include "dsp/detection/records.h"

namespace agon {

Record evidence_record(const RecordWriter& writer, size_t label, const Sighting& sighting);
Record result_record(const RecordWriter& writer,
                     uint64_t start,
                     uint64_t count,
                     const lrfhss::Finding& finding,
                     Record evidence);
Record event_record(const RecordWriter& writer, const char* type, const LabelEvent& event);
Record
label_notice(const RecordWriter& writer, uint64_t event_id, size_t label, const Sighting& sighting);

} // namespace agon

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/agon/api.h>

#include <string>

namespace gr::agon {

/// The file of a shipped model, given its name; any other file is returned as it is.
/// Throws std::invalid_argument, listing the shipped models, if it is neither.
AGON_API std::string model_path(const std::string& name_or_file);

} // namespace gr::agon

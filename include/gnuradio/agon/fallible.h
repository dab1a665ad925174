// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/agon/api.h>

#include <mutex>
#include <optional>
#include <string>

namespace gr::agon {

/// An exception that leaves a block's thread hangs the flowgraph. A block that fails while
/// running therefore ends its stream, prints why on standard error, and keeps the reason here.
class AGON_API fallible
{
public:
    virtual ~fallible() = default;

    std::optional<std::string> error() const;
    /// Turn off where the application shows error() itself.
    void set_print_error(bool print);

protected:
    void fail(const std::string& block_name, const std::string& reason);
    void clear_error();

private:
    mutable std::mutex d_error_mutex;
    std::optional<std::string> d_error;
    bool d_print_error = true;
};

} // namespace gr::agon

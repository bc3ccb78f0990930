#pragma once

#include <string>
#include <string_view>

#include "shared/base/json_fwd.hpp"

namespace flow {

/// Sends the daemon's log to this file, which is rotated as it grows. Until then it goes nowhere.
void open_log(const std::string& path);

/// Appends one JSON line: `time`, `event` and the members of `fields`. Safe from any thread, and
/// never throws.
void log_event(std::string_view event, Json fields);

}  // namespace flow

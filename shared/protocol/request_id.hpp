#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "shared/base/time.hpp"

namespace flow {

/// The time comes first, so that the daemon's index of these grows at one end.
std::string new_request_id();

/// When `new_request_id` made it; nothing for an id of another form.
std::optional<WallTime> time_of_request_id(std::string_view id);

}  // namespace flow

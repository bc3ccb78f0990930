#pragma once

#include <algorithm>
#include <array>

#include "shared/base/error.hpp"

namespace flow {

/// In the order of ErrorKind.
inline constexpr std::array kErrorStatuses{400, 401, 403, 404, 405, 408, 409,
                                           413, 415, 429, 431, 500, 503};

constexpr int http_status(ErrorKind kind) {
  return kErrorStatuses.at(static_cast<std::size_t>(kind));
}

/// A proxy may send a status that flowd never does.
constexpr ErrorKind error_kind_for(int status) {
  const auto* known = std::ranges::find(kErrorStatuses, status);
  if (known != kErrorStatuses.end()) return static_cast<ErrorKind>(known - kErrorStatuses.begin());
  return status >= 500 ? ErrorKind::kUnavailable : ErrorKind::kInvalid;
}

}  // namespace flow

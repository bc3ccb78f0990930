#pragma once

#include <optional>

#include "shared/supervisor/attempt.hpp"

namespace flow {

inline constexpr int kExitNotExecutable = 126;
inline constexpr int kExitNotFound = 127;
inline constexpr int kExitSignalBase = 128;

/// As a shell would report it; nothing where the command did not end by itself.
inline std::optional<int> exit_code_of(const AttemptResult& result) {
  if (result.ending == Ending::kExited) return result.code;
  if (result.ending == Ending::kSignalled) return kExitSignalBase + result.code;
  if (result.ending == Ending::kNotFound) return kExitNotFound;
  if (result.ending == Ending::kNotExecutable) return kExitNotExecutable;
  return std::nullopt;
}

}  // namespace flow

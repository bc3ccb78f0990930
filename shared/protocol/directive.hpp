#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "shared/base/time.hpp"

namespace flow {

/// The variable naming the file that `flowctl step` writes, and the supervisor reads at exit 0.
inline constexpr const char* kDirectiveVariable = "FLOW_DIRECTIVE";

/// What a command asks of its run.
struct Directive {
  enum class Kind : std::uint8_t { kGoto, kFinish, kFail, kRetry, kPause };

  Kind kind = Kind::kFinish;
  std::string argument;  ///< goto's step, fail's message or pause's signal.
  std::optional<std::string> correlation;
  std::optional<Duration> duration;  ///< retry's delay or pause's timeout.

  [[nodiscard]] std::string encode() const;
  /// Throws Error.
  static Directive decode(std::string_view text);
};

}  // namespace flow

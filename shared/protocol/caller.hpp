#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flow {

/// A caller that is itself a step has these, and they would mislead a step that is not given them.
inline constexpr auto kNeverInherited = std::to_array<std::string_view>(
    {"FLOW_ERROR", "FLOW_FAILED_STEP", "FLOW_ITEM", "FLOW_STATUS", "FLOW_SANDBOX_DIR", "FLOW_INPUT",
     "FLOW_OUTPUT", "FLOW_DIRECTIVE", "FLOW_ATTEMPT_ID", "FLOW_SCHEDULED_AT", "FLOW_STATE_DIR"});

/// All that a run keeps of a caller's variables where no local flowctl starts it.
inline constexpr std::array kBaselineVariables{"PATH", "HOME", "USER", "LANG", "TZ"};

/// What a run's commands inherit from the local flowctl that started it. None of it need be UTF-8.
struct Caller {
  std::string directory;
  mode_t umask = 022;
  std::int64_t open_files = 0;           ///< The soft limit; zero means the usual one.
  std::vector<std::string> environment;  ///< NAME=value
  /// From dotenv files. They are set where `environment` lacks them.
  std::map<std::string, std::string, std::less<>> defaults;
  /// The values of each list of dotenv files that the run or its children may come to need.
  std::map<std::string, std::map<std::string, std::string>> dotenv;

  // The rest is for `flowctl exec`.
  std::vector<std::string> command;  ///< The exact arguments, which JSON input cannot always hold.
  /// Only the flowctl that sent this can run the command, as it has kept the environment to itself.
  bool needs_host = false;

  /// This process's directory, umask, open-file limit and environment.
  static Caller current();

  /// Only kBaselineVariables and `dotenv`.
  [[nodiscard]] Caller baseline() const;

  [[nodiscard]] std::optional<std::string_view> variable(std::string_view name) const;

  /// Bytes, which go over the API in base64. `decode` throws Error.
  [[nodiscard]] std::string encode() const;
  static Caller decode(std::string_view bytes);
};

}  // namespace flow

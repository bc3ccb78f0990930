#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shared/os/file.hpp"
#include "shared/supervisor/attempt.hpp"

namespace flow {

/// A command that is hosted as that of an `exec` is, but is part of no run and needs no daemon.
struct OwnCommand {
  std::vector<std::string> arguments;
  std::vector<std::string> more_environment;  ///< NAME=value
  int output = 1;                             ///< Where its stdout is passed on to.
  std::size_t most_kept_bytes = 0;
};

struct OwnCommandEnd {
  AttemptResult result;
  std::optional<std::string> output;  ///< Its exact stdout, unless that was too long.
  int output_error = 0;               ///< Why not all could be passed on, as an errno value.
};

/// The supervisor holds `lock`, an empty file, until the command has ended, also if this process
/// is killed. Throws Error and std::system_error.
OwnCommandEnd run_own_command(const OwnCommand& command, const Fd& lock);

}  // namespace flow

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shared/supervisor/attempt.hpp"

namespace flow {

/// What bash would execute for a script such as `make test`, in which it has nothing else to do.
/// Starting bash takes twice as long as a short command does.
struct PlainCommand {
  std::vector<std::string> arguments;
  /// Where bash would look for the program, as far as that is certain. Each is given as the entry
  /// that bash would add to the environment for it: "_=PATH".
  std::vector<std::string> candidates;
  /// Entries of the spec's environment, and of `own_variables`. Never `_`.
  std::vector<const char*> environment;
  std::vector<std::string> own_variables;
};

/// Nothing unless the spec is `bash -eo pipefail -c SCRIPT`, and the command could not tell the
/// difference. Where no candidate can be executed, bash must still be left to try, and to say why.
std::optional<PlainCommand> find_plain_command(const AttemptSpec& spec);

}  // namespace flow

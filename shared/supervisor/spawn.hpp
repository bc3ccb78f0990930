#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <variant>

#include "shared/supervisor/attempt.hpp"

namespace flow {

/// Makes this process fit to supervise: every signal blocked and at its default action, no
/// descriptors but `keep` and the standard three, and no hold on a directory.
void shed_inheritance(int keep);

/// Starts the spec's arguments, with its environment, directory, umask and open-file limit, as the
/// leader of a process group. `stdio` become its descriptors 0, 1 and 2. The caller has one thread
/// and has shed its inheritance. Gives the pid, or how the attempt failed.
/// Throws std::system_error.
std::variant<pid_t, AttemptResult> spawn_command(const AttemptSpec& spec,
                                                 const std::array<int, 3>& stdio);

}  // namespace flow

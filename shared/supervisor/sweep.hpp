#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shared/os/processes.hpp"

namespace flow {

/// Ends the processes of an attempt whose supervisor has died: its command, those that carry its
/// id, those of its session, and all below them. Sends TERM, and KILL after the grace period.
/// Returns once they are gone, and describes them. It waits for as long as /proc cannot be read.
std::vector<std::string> sweep_attempt(std::string_view attempt,
                                       const SupervisorRecord& supervisor);

}  // namespace flow

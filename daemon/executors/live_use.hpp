#pragma once

#include <sys/types.h>

#include <optional>

#include "shared/supervisor/spool.hpp"

namespace flow {

/// What the processes of a running attempt use, together.
struct LiveUse {
  pid_t pid = 0;  ///< Of its command.
  ResourceUse used;
};

/// Nothing where it has no process that this machine can see. Safe from any thread.
std::optional<LiveUse> live_use_of(const Spool& spool, const AttemptId& id);

}  // namespace flow

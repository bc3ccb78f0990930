#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/executors/executor.hpp"
#include "shared/supervisor/spool.hpp"

// Learning, without a channel, what became of local attempts and their processes. These block.
namespace flow {

enum class Absence : std::uint8_t {
  kJustDied,   ///< Its channel has just closed.
  kAdopted,    ///< An earlier daemon started it.
  kOtherBoot,  ///< As did one before the machine restarted.
};

struct AttemptOutcome {
  std::optional<AttemptResult> result;  ///< Nothing where the attempt never began.
  std::optional<SupervisorRecord> supervisor;
};

/// Opens a file and waits until nobody holds its lock. Unset only where there is no such file.
Fd await_unlocked(const std::string& path);

/// Waits until no supervisor holds the attempt's file. An attempt that began and has no result is
/// lost, and its processes are ended first.
AttemptOutcome await_outcome(const Spool& spool, const std::string& attempt, Absence absence);

/// Has their supervisors end these processes, or does so for those that have died. Describes them.
std::vector<std::string> end_leftovers(const Spool& spool, const std::vector<Leftover>& leftovers);

}  // namespace flow

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/executors/executor.hpp"
#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/spool.hpp"

// Dealing, without a channel, with local attempts and their processes. A file that cannot be read
// is never taken for one that is absent, as that could repeat a command.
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
/// Throws std::system_error.
Fd await_unlocked(const std::string& path);

/// Waits until no supervisor holds the attempt's file. An attempt that began and has no result is
/// lost, and its processes are ended first. Throws std::system_error where that is unknown.
AttemptOutcome await_outcome(const Spool& spool, const std::string& attempt, Absence absence);

/// Sends orders to the supervisor of an adopted attempt, if it still runs. False where they have
/// to be sent again later. Never waits.
bool signal_supervisor(const Spool& spool, const std::string& attempt,
                       const std::vector<Order>& orders);

/// Has their supervisors end these processes, or does so for those that have died. Returns once
/// they are gone, and describes them.
std::vector<std::string> end_leftovers(const Spool& spool, const std::vector<Leftover>& leftovers);

}  // namespace flow

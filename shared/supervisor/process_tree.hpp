#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/os/processes.hpp"

namespace flow {

/// A command and all that descends from it, as seen by the subreaper that started it.
class ProcessTree {
 public:
  void plant(pid_t command);

  /// The command's wait status, once it has been reaped.
  [[nodiscard]] std::optional<int> status() const { return status_; }

  /// Independent processes count here, but nowhere below.
  [[nodiscard]] bool has_children() const { return has_children_; }

  /// Gives whether any child had ended.
  bool reap();

  /// Whether any process remains. It searches only when a child has ended since the last time.
  bool lives();

  /// TERM, once each, and CONT so that a stopped process can act on it.
  void terminate() const;

  /// One round of KILL. Gives whether another is needed. Another user's processes are beyond reach,
  /// and are left unless the command itself is one.
  bool kill();

 private:
  pid_t command_ = 0;
  std::optional<int> status_;
  bool has_children_ = false;
  bool known_to_live_ = false;
};

/// Ends the processes of an attempt whose supervisor has died: those that carry its id, those of
/// its session, and all below them. Sends TERM, and KILL after the grace period. Returns once they
/// are gone, and describes them.
std::vector<std::string> sweep_attempt(std::string_view attempt,
                                       const SupervisorRecord& supervisor);

}  // namespace flow

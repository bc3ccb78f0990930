#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "shared/os/processes.hpp"
#include "shared/supervisor/attempt.hpp"

// An attempt's processes: starting the first (spawn.cpp), and finding and ending them all.
namespace flow {

/// Makes this process fit to supervise: every signal blocked and at its default action, no
/// descriptors but `keep` and the standard three, and no hold on a directory.
void shed_inheritance(int keep);

/// Starts the spec's arguments, with its environment, directory, umask and open-file limit, as the
/// leader of a process group. `stdio` become its descriptors 0, 1 and 2. The caller has one thread
/// and has shed its inheritance. Gives the pid, or how the attempt failed.
/// Throws std::system_error where it could make no process.
std::variant<pid_t, AttemptResult> spawn_command(const AttemptSpec& spec,
                                                 const std::array<int, 3>& stdio);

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
/// are gone, and describes them. It waits for as long as /proc cannot be read.
std::vector<std::string> sweep_attempt(std::string_view attempt,
                                       const SupervisorRecord& supervisor);

}  // namespace flow

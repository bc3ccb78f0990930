#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "shared/os/file.hpp"
#include "shared/os/processes.hpp"
#include "shared/os/signals.hpp"
#include "shared/supervisor/attempt.hpp"

// An attempt's processes: starting the first (spawn.cpp), and finding and ending them all.
namespace flow {

/// Makes this process fit to supervise: every signal blocked and at its default action, no
/// descriptors but `keep` and the standard three, and no hold on a directory.
void shed_inheritance(int keep);

/// How a command is connected to the world.
struct Placement {
  enum class Group : std::uint8_t {
    kOwn,
    kCallers,
    kOwnSession,
    kOwnTerminal,  ///< A session whose controlling terminal is its stdin.
  };

  // Where one is unset, the command gets the supervisor's own.
  Fd input;
  Fd output;
  Fd errors;
  bool errors_follow_output = false;
  Group group = Group::kOwn;
  SignalState signals;
  bool keeps_directory = false;
  bool dies_with_supervisor = false;  ///< Where no daemon could find it afterwards.
};

/// Starts the spec's arguments, with its environment, directory, umask and open-file limit. The
/// caller has one thread, blocks every signal and catches none. Gives the pid, or how the attempt
/// failed. Throws std::system_error where it could make no process.
std::variant<pid_t, AttemptResult> spawn_command(const AttemptSpec& spec,
                                                 const Placement& placement);

/// A command and all that descends from it, as seen by the subreaper that started it.
class ProcessTree {
 public:
  void plant(pid_t command);
  [[nodiscard]] bool is_planted() const { return command_ != 0; }

  /// The command's wait status, once it has been reaped.
  [[nodiscard]] std::optional<int> status() const { return status_; }

  /// Independent processes count here, but nowhere below.
  [[nodiscard]] bool has_children() const { return has_children_; }

  /// Gives whether any child had ended.
  bool reap();

  /// Whether any process remains. It searches only when a child has ended since the last time.
  bool lives();

  /// Whether the command gets the signals that are sent to this process's group.
  [[nodiscard]] bool shares_our_group() const;
  void signal_command(int signal) const;
  /// Those in the command's process group, which is whom a terminal would signal.
  void signal_job(int signal) const;
  /// Once each.
  void signal_all(int signal) const;

  /// TERM, once each, and CONT so that a stopped process can act on it.
  void terminate() const;

  /// One round of KILL. Gives whether another is needed. Another user's processes are beyond reach,
  /// and are left unless the command itself is one.
  bool kill();

  /// Of all that have been reaped, and all that those had waited for.
  [[nodiscard]] ResourceUse used() const {
    return {std::chrono::round<Duration>(cpu_), peak_memory_bytes_};
  }

 private:
  std::chrono::microseconds cpu_{};
  std::int64_t peak_memory_bytes_ = 0;
  pid_t command_ = 0;
  std::optional<int> status_;
  bool has_children_ = false;
  bool known_to_live_ = false;
};

}  // namespace flow

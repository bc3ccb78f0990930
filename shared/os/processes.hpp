#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/time.hpp"
#include "shared/os/file.hpp"

// Finding and signalling processes without trusting a bare pid, which may have been used again.
// Where /proc cannot be read, as without descriptors, these throw std::system_error: a process that
// was not seen may still be there.
namespace flow {

using SteadyTime = std::chrono::steady_clock::time_point;
inline constexpr SteadyTime kNever = SteadyTime::max();

inline SteadyTime steady_now() { return std::chrono::steady_clock::now(); }

/// What `ps` shows for the executor's own processes.
inline constexpr const char* kLauncherName = "flow-launcher";
inline constexpr const char* kSupervisorName = "flow-supervisor";

/// Every process of an attempt inherits this, unless it clears its environment.
inline constexpr std::string_view kAttemptVariable = "FLOW_ATTEMPT_ID=";

/// A tick is the unit of a process's start time.
std::uint64_t ticks_in(Duration duration);
std::uint64_t ticks_since_boot();

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  std::uint64_t started = 0;
  std::string name;
  bool dead = false;            ///< It only waits to be reaped.
  std::uint64_t cpu_ticks = 0;  ///< With those of the children that it has waited for.
  std::int64_t resident_pages = 0;

  /// "sleep (pid 4242)"
  [[nodiscard]] std::string describe() const;
};

std::optional<Process> find_process(pid_t pid);

/// Whether a variable of its environment starts with `prefix`.
bool has_variable(pid_t pid, std::string_view prefix);

/// A daemon that a step started on demand, or one of its helpers. These serve other runs too, so
/// they and all below them are no part of the step.
bool is_independent(const Process& process);

/// The living processes below `root`, parents first, less the independent ones.
std::vector<Process> descendants_of(pid_t root);

/// One particular process, whatever becomes of its pid.
class ProcessHandle {
 public:
  /// The process that had `pid` at the time `alive_at`, unless it has gone.
  static std::optional<ProcessHandle> open(pid_t pid, std::uint64_t alive_at);

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// False where it has gone, or belongs to another user.
  [[nodiscard]] bool send(int signal) const;
  void await_exit(SteadyTime deadline) const;

 private:
  ProcessHandle(Fd pidfd, pid_t pid, std::uint64_t started)
      : pidfd_(std::move(pidfd)), pid_(pid), started_(started) {}

  [[nodiscard]] bool lives() const;

  /// Unset on old kernels and in some sandboxes. The pid is then checked just before each use.
  Fd pidfd_;
  pid_t pid_;
  std::uint64_t started_;
};

/// The same answer as ProcessHandle::send.
bool signal_process(const Process& process, int signal);
/// The same, but it tries again after an error instead of throwing.
bool surely_signal(const Process& process, int signal);

/// For poll: rounded up, and -1 for kNever.
int poll_timeout(SteadyTime deadline);

/// Names this boot and pid namespace, outside which a pid means nothing.
const std::string& pid_scope();

/// Who supervises an attempt, in a form that outlives the daemon.
struct SupervisorRecord {
  pid_t pid = 0;  ///< Also the session of the attempt's processes, unless that is a caller's.
  std::uint64_t alive_at = 0;
  Duration kill_grace{};
  std::string scope;  ///< Where the pid has its meaning: `pid_scope`, or a cluster's job.

  // Where no session marks the attempt's processes, the first of them. Not part of `text`.
  pid_t command = 0;
  std::uint64_t command_alive_at = 0;

  /// Safe as part of a file name.
  [[nodiscard]] std::string text() const;
  static std::optional<SupervisorRecord> parse(std::string_view text);

  [[nodiscard]] std::optional<ProcessHandle> process() const;
};

/// Zeroed memory that this process shares with those that it forks later. It is never freed.
/// Throws std::system_error.
void* share_memory(std::size_t bytes);

/// Counts through sleep, and is never set.
Duration uptime_now();

/// The kernel's number for a new timer that sends this process CONT; negative where it has none.
int make_continuing_timer(clockid_t clock);

}  // namespace flow

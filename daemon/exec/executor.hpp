#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daemon/base/ids.hpp"
#include "shared/flow/definition.hpp"
#include "shared/time.hpp"

// The seam between the engine, which decides, and whatever runs commands.
namespace flow {

struct AttemptSpec {
  AttemptId id;
  SandboxId sandbox;
  ExecutorKind executor = ExecutorKind::kLocal;
  Resources resources;

  /// The program is looked up in the PATH of `environment`.
  std::vector<std::string> arguments;
  /// Where set, shell text: it becomes one more argument after "-c", or a file where too long.
  std::optional<std::string> script;
  bool script_in_file = false;  ///< For an interpreter that is no shell.
  /// NAME=value, each name once. The executor adds FLOW_SANDBOX_DIR, FLOW_INPUT, FLOW_OUTPUT,
  /// FLOW_DIRECTIVE and FLOW_ATTEMPT_ID, which this never holds.
  std::vector<std::string> environment;
  std::string directory;
  mode_t umask = 022;
  std::int64_t open_files = 0;                    ///< The soft limit; zero means the usual 1,024.
  std::shared_ptr<const std::string> input_json;  ///< The same for every attempt of a run.
  std::string stdin_text;
  std::string stdio_socket;  ///< See shared/stdio_handoff.hpp.
  std::vector<std::string> secrets;

  Duration timeout{};            ///< Zero means none, here and in the next two.
  Duration sandbox_remaining{};  ///< Also bounds the processes that the attempt leaves.
  std::int64_t max_log_bytes = 0;
  Duration kill_grace{};
  /// What the command leaves when it exits by itself, with any code, is spared and not tracked.
  bool keep_processes = false;
};

enum class Ending : std::uint8_t {
  kExited,     ///< `code` is the exit code.
  kSignalled,  ///< `code` is a signal that no supervisor sent.
  kTimedOut,
  kSandboxExpired,
  kLogLimit,
  kLogFailed,  ///< Its output could not be stored; `detail` says why.
  kCancelled,
  kNotFound,       ///< No such program; `detail` says so in full.
  kNotExecutable,  ///< The program exists but cannot be run; `detail` as above.
  kUnrunnable,     ///< No retry can mend it: a missing directory, too large an environment.
  kLaunchFailed,   ///< A retry may mend it: no memory, no processes.
  kLost,           ///< `detail` says how, where known. Nothing of it still runs.
};

inline constexpr std::size_t kMaxOutputBytes = std::size_t{1} << 20;
/// A log up to this size moves into the database with its attempt's result.
inline constexpr std::size_t kMaxInlineLogBytes = std::size_t{16} << 10;

struct AttemptResult {
  Ending ending = Ending::kExited;
  int code = 0;
  std::string detail;
  WallTime finished_at{};  ///< Zero where unknown.
  std::string output;      ///< $FLOW_OUTPUT, unmasked. Longer than kMaxOutputBytes if it was.
  std::string directive;   ///< $FLOW_DIRECTIVE, or empty.
  bool wrote_stderr = false;
  /// Processes remain until the sandbox is released. Never so after a failure: those are dead.
  bool left_processes = false;
  /// The whole log, in the form that LogReader reads, unless it is large and stays in its file.
  std::optional<std::string> inline_log;
};

struct AttemptEnded {
  AttemptId id;
  AttemptResult result;
};

/// An adopted attempt turns out never to have begun, and never will unless started again.
struct AttemptUnstarted {
  AttemptId id;
};

/// A running attempt's log has grown. Several may be merged into one.
struct OutputAvailable {
  AttemptId id;
};

/// Where a cluster has put an attempt, or why it waits. Sent when that changes.
struct AttemptPlaced {
  AttemptId id;
  std::string job_id;
  std::string node;
  std::string reason;
};

struct SandboxReleased {
  SandboxId id;
  std::vector<std::string> killed;  ///< Such as "sleep (pid 4242)".
};

using ExecutorEvent =
    std::variant<AttemptEnded, AttemptUnstarted, OutputAvailable, AttemptPlaced, SandboxReleased>;

/// An attempt that an earlier daemon committed to, and recorded no end for.
struct Orphan {
  AttemptId id;
  SandboxId sandbox;
  ExecutorKind executor = ExecutorKind::kLocal;
  bool same_boot = true;
};

/// Called by the engine's thread alone, after the commit that decided each call. No call blocks on
/// another process, and none throws: failures come back as events.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Once, first. Each orphan leads to one AttemptEnded or AttemptUnstarted. Sandboxes other than
  /// `open`, and files of attempts that a crash kept from `forget`, are cleared away.
  virtual void recover(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open) = 0;

  /// Leads to one AttemptEnded.
  virtual void start(AttemptSpec spec) = 0;

  /// TERM to the whole tree, and KILL after the grace period, or at once if `force`. Harmless when
  /// repeated, or after the end.
  virtual void cancel(const AttemptId& id, bool force) = 0;

  /// The result is committed: drops all that is kept of the attempt, but a log that stays in its
  /// file.
  virtual void forget(const AttemptId& id) = 0;

  /// Ends the sandbox's processes (a running attempt as kSandboxExpired), then takes its folder
  /// away. Leads to one SandboxReleased.
  virtual void release(const SandboxId& id) = 0;

  /// For a sandbox known to have no processes: its folder is gone on return, and no event follows.
  virtual void discard(const SandboxId& id) = 0;

  /// Readable when `take_events` has work, whether or not that gives an event.
  [[nodiscard]] virtual int event_fd() const = 0;
  virtual std::vector<ExecutorEvent> take_events() = 0;
};

}  // namespace flow

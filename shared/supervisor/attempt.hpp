#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/ids.hpp"

// What a supervisor is given, and what it gives back.
namespace flow {

/// For a step with `sources`: see up_to_date.hpp.
struct SourceCheck {
  std::vector<std::string> sources;  ///< Empty where there is nothing to check.
  std::vector<std::string> generates;
  std::string step;                    ///< The same in each run of this step and item.
  std::vector<std::string> variables;  ///< The names of those whose values count, sorted.
  std::string key;                     ///< Secret, and the same for the whole home.
  bool force = false;
};

struct AttemptSpec {
  AttemptId id;
  SandboxId sandbox;
  ExecutorKind executor = ExecutorKind::kLocal;
  Resources resources;

  /// The program is looked up in the PATH of `environment`.
  std::vector<std::string> arguments;
  /// Where set, shell text: it becomes one more argument after "-c", or a file where too long.
  std::optional<std::string> script;
  bool script_in_file = false;                ///< For an interpreter that is no shell.
  std::vector<std::string> script_arguments;  ///< "$@"
  /// NAME=value, each name once. The executor adds FLOW_SANDBOX_DIR, FLOW_INPUT, FLOW_OUTPUT,
  /// FLOW_DIRECTIVE and FLOW_ATTEMPT_ID, which this never holds.
  std::vector<std::string> environment;
  std::string directory;
  mode_t umask = 022;
  std::int64_t open_files = 0;                    ///< The soft limit; zero means the usual 1,024.
  std::shared_ptr<const std::string> input_json;  ///< The same for every attempt of a run.
  std::string stdin_text;

  std::vector<std::string> secrets;
  /// MaskLineKeys::sealing_key. Where it is set and the environment has GITHUB_ACTIONS=true, the
  /// log keeps each `::add-mask::` line sealed, for a follower that must pass it on.
  std::string mask_line_key;

  Duration timeout{};            ///< Zero means none, here and in the next two.
  Duration sandbox_remaining{};  ///< Also bounds the processes that the attempt leaves.
  std::int64_t max_log_bytes = 0;
  Duration kill_grace{};
  /// What the command leaves when it exits by itself, with any code, is spared and not tracked.
  bool keep_processes = false;
  SourceCheck source_check;

  HostId host{};             ///< Who supplies the supervisor, if not the executor itself.
  bool alone = false;        ///< No other step of its run can run beside it.
  bool interactive = false;  ///< It reads the terminal, and cannot run without one.
  bool is_condition = false;
  bool is_clean_up = false;  ///< Part of a `finally`, which an interrupt does not stop.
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
/// An attempt that asks for more with `::add-mask::` ends as kLogFailed.
inline constexpr std::size_t kMaxMasks = 1000;
inline constexpr std::size_t kMaxMaskBytes = std::size_t{64} << 10;

struct ResourceUse {
  Duration cpu{};
  std::int64_t memory_bytes = 0;
};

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
  /// The scratch folder changed while it ran and is not empty, or is too large to tell.
  bool left_files = false;
  /// Its host was told to end, as by Ctrl-C. That must be known with the result, or the next step
  /// could start before the host's own request to cancel arrives.
  bool interrupted = false;
  /// What it asked to have masked, with GitHub's `::add-mask::`. Each is there once, and has no
  /// NUL.
  std::vector<std::string> masks;
  /// Set where no command ran, as the step's success at that time still stands.
  std::optional<WallTime> up_to_date_since;
  std::string why_it_ran;  ///< For a step with `sources`.
  /// `output` is what dump_json gives, so that the daemon need not parse it.
  bool output_is_json = false;
  /// Of the processes that have ended, with the memory of the largest at its peak. Zeros where
  /// unknown.
  ResourceUse used;
  /// The whole log, in the form that LogReader reads, unless it is large and stays in its file.
  std::optional<std::string> inline_log;
};

/// An attempt that an earlier daemon committed to, and recorded no end for.
struct Orphan {
  AttemptId id;
  SandboxId sandbox;
  ExecutorKind executor = ExecutorKind::kLocal;
  bool same_boot = true;
};

inline constexpr int kExitNotExecutable = 126;
inline constexpr int kExitNotFound = 127;
inline constexpr int kExitSignalBase = 128;

/// As a shell would report it; nothing where the command did not end by itself.
inline std::optional<int> exit_code_of(const AttemptResult& result) {
  if (result.ending == Ending::kExited) return result.code;
  if (result.ending == Ending::kSignalled) return kExitSignalBase + result.code;
  if (result.ending == Ending::kNotFound) return kExitNotFound;
  if (result.ending == Ending::kNotExecutable) return kExitNotExecutable;
  return std::nullopt;
}

}  // namespace flow

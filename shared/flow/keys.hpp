#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The keys of each mapping in a definition, in the order in which `flowctl export` writes them.
namespace flow {

using KeyList = std::span<const std::string_view>;

inline constexpr auto kFlowKeys = std::to_array<std::string_view>({"name",
                                                                   "project",
                                                                   "description",
                                                                   "inputs",
                                                                   "triggers",
                                                                   "run_limits",
                                                                   "expect_success_seconds",
                                                                   "keep_days",
                                                                   "step_timeout_seconds",
                                                                   "sandbox_lifetime_seconds",
                                                                   "kill_grace_seconds",
                                                                   "max_log_bytes",
                                                                   "retry",
                                                                   "secrets",
                                                                   "dotenv",
                                                                   "env",
                                                                   "cwd",
                                                                   "shell",
                                                                   "executor",
                                                                   "resources",
                                                                   "steps",
                                                                   "finally",
                                                                   "output",
                                                                   "flows"});
inline constexpr auto kStepKeys = std::to_array<std::string_view>({"name",
                                                                   "needs",
                                                                   "if",
                                                                   "for_each",
                                                                   "matrix",
                                                                   "exclude",
                                                                   "max_parallel",
                                                                   "fail_fast",
                                                                   "keep_going",
                                                                   "sources",
                                                                   "generates",
                                                                   "run",
                                                                   "service",
                                                                   "flow",
                                                                   "input",
                                                                   "approval",
                                                                   "pause",
                                                                   "sleep_seconds",
                                                                   "env",
                                                                   "cwd",
                                                                   "shell",
                                                                   "stdin",
                                                                   "timeout_seconds",
                                                                   "retry",
                                                                   "continue_on_error",
                                                                   "keep_processes",
                                                                   "pool",
                                                                   "interactive",
                                                                   "executor",
                                                                   "resources",
                                                                   "next",
                                                                   "parallel"});

inline constexpr auto kActionKeys = std::to_array<std::string_view>(
    {"run", "parallel", "flow", "approval", "pause", "sleep_seconds", "service"});
inline constexpr auto kInputKeys = std::to_array<std::string_view>(
    {"type", "description", "required", "secret", "enum", "default"});
inline constexpr auto kRunLimitKeys =
    std::to_array<std::string_view>({"max_concurrent_runs", "max_runs_per_window", "window_seconds",
                                     "cooldown_seconds", "key", "on_limit"});
inline constexpr auto kRetryKeys = std::to_array<std::string_view>({"attempts", "backoff_seconds"});
inline constexpr auto kResourceKeys =
    std::to_array<std::string_view>({"cpus", "memory", "gpus", "partition", "account"});
inline constexpr auto kApprovalKeys =
    std::to_array<std::string_view>({"message", "inputs", "timeout_seconds"});
inline constexpr auto kPauseKeys =
    std::to_array<std::string_view>({"signal", "correlation", "inputs", "timeout_seconds"});
inline constexpr auto kTriggerKeys =
    std::to_array<std::string_view>({"name", "cron", "timezone", "catch_up", "at", "event",
                                     "webhook", "events", "match", "debounce_seconds", "input"});
/// By OnLimit.
inline constexpr auto kOnLimitNames =
    std::to_array<std::string_view>({"refuse", "queue", "latest", "cancel_older"});

/// By ExecutorKind.
inline constexpr auto kExecutorNames = std::to_array<std::string_view>({"local", "slurm"});

inline constexpr auto kServiceKeys = std::to_array<std::string_view>({"run", "ready"});

bool lists_key(KeyList keys, std::string_view key);

/// The keys of which a step needs one beside this one. Empty where it needs none.
KeyList company_of_step_key(std::string_view key);

/// The variables that flowd sets for steps, and those of them that ${{ env.NAME }} cannot read, as
/// they have no value until the command is started.
bool is_step_variable(std::string_view name);
bool is_command_only_variable(std::string_view name);

/// What to say of a word that is none of the known ones: "did you mean 'x'?" or "known `what`:
/// ...".
std::string suggest_among(std::string_view word, KeyList known, std::string_view what);

/// The same among a map's keys. It looks at a bounded number, as it may run once for each problem.
template <typename Map>
  requires requires { typename Map::mapped_type; }
std::string suggest_among(std::string_view word, const Map& known, std::string_view what) {
  constexpr std::size_t kMostCompared = 2'000;
  std::vector<std::string_view> names;
  for (auto entry = known.begin(); entry != known.end() && names.size() < kMostCompared; ++entry) {
    names.emplace_back(entry->first);
  }
  return suggest_among(word, names, what);
}

}  // namespace flow

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "daemon/base/instant.hpp"
#include "daemon/store/blob.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/ids.hpp"

// The rows of runs, steps and attempts. The enums' numbers are stored: never change one.
namespace flow {

enum class RunStatus : std::uint8_t {
  kPending = 0,
  kRunning = 1,
  kPaused = 2,
  kWaitingApproval = 3,
  kSucceeded = 4,
  kFailed = 5,
  kCancelled = 6,
  // Of a request that is no run: see waiters.hpp. Queries tell runs by the numbers above.
  kQueued = 7,
  kWithdrawn = 8,
  kSuperseded = 9,
  kRefused = 10,
};

constexpr bool has_ended(RunStatus status) {
  return status >= RunStatus::kSucceeded && status != RunStatus::kQueued;
}
constexpr bool is_request(RunStatus status) { return status >= RunStatus::kQueued; }
constexpr bool was_turned_away(RunStatus status) { return status >= RunStatus::kSuperseded; }

enum class Stage : std::uint8_t {
  kSteps = 0,
  kFinally = 1,
  kClosing = 2,  ///< Nothing is left but to release the sandbox.
};

enum class SandboxState : std::uint8_t { kClosed = 0, kOpen = 1, kReleasing = 2 };

enum class CancelLevel : std::uint8_t {
  kNone = 0,
  kGraceful = 1,
  kForced = 2,  ///< No grace period, and no `finally`.
};

/// Where a step stands. The lowest phase among a run's open steps decides the run's status.
enum class Phase : std::uint8_t {
  kRunning = 0,
  kQueued = 1,  ///< For a worker.
  kHeld = 2,    ///< Until the last sandbox is released.
  kBackoff = 3,
  kSleeping = 4,
  kChildActive = 5,
  kApproval = 6,
  kChildApproval = 7,
  kPaused = 8,
  kChildPaused = 9,
  kGroup = 10,          ///< Its members are at work.
  kReady = 11,          ///< A member that only `max_parallel` holds back.
  kBlocked = 12,        ///< A member with unmet `needs`.
  kAwaitingPlace = 13,  ///< In a pool. Despite its number, it keeps its run from resting.
  kServing = 14,        ///< The server of a `service`, for which nothing waits.
  kSucceeded = 20,
  kFailed = 21,
  kSkipped = 22,
  kCancelled = 23,
};

constexpr bool has_ended(Phase phase) { return phase >= Phase::kSucceeded; }

enum class AttemptStatus : std::uint8_t {
  kRunning = 0,
  kSucceeded = 1,
  kFailed = 2,
  kCancelled = 3,
};

struct Failure {
  std::string type;  ///< Empty where nothing failed.
  std::string message;
  std::string step;

  explicit operator bool() const { return !type.empty(); }
};

/// JSON that may hold secrets.
struct GuardedJson {
  std::string shown;  ///< With secrets masked; empty for null.
  Blob sealed;        ///< The real text, where that differs.
};

/// The other machine that runs an `exec`'s command, under a lease.
struct RunnerRecord {
  std::string host;
  std::string holder;  ///< The digest of what it shows with each request.
  std::int64_t lease_ms = 0;

  explicit operator bool() const { return lease_ms > 0; }
};

/// The slot of a schedule that a run is for. A child has only its text.
struct ScheduleSlot {
  std::string text;  ///< RFC 3339 in the schedule's zone; empty for no slot.
  std::optional<WallTime> time;
  std::string trigger_id;
};

struct RunRecord {
  RunKey key{};
  RunId id;
  std::string org;  ///< The caller's, which for a shared flow is not the flow's.
  FlowKey flow{};
  std::string flow_name;  ///< As `org` names it.
  std::string project;
  std::string file;  ///< Empty where schema 1 stored the run; its Source has it.
  VersionKey version{};
  std::int64_t version_number = 0;
  std::string trigger;
  ScheduleSlot slot;
  /// The checkout of the flowctl that started it, or empty for none. Schema 1 did not record it.
  std::optional<std::string> started_in;
  WallTime created_at{};
  std::optional<WallTime> queued_at;
  BudgetKey budget{};        ///< None for a child.
  BudgetKey split_budget{};  ///< Where the version has `run_limits.key`.
  RunKey parent{};
  std::optional<RunId> parent_id;
  StepKey parent_step{};
  std::string label;        ///< The steps that lead to a child, each followed by a slash.
  bool concurrent = false;  ///< A child that runs beside other steps.
  StepKey calling_step{};   ///< The step that started this one with flowctl, and waits.
  std::optional<RunId> retry_of;
  bool asks_again = false;  ///< A retry of something that has changed, so it reuses no approval.
  bool takes_earlier_signals = false;  ///< A retry that stands in for the run that it repeats.
  std::int64_t event_depth = 0;        ///< How many flow.* events led to it.
  bool no_retry = false;
  RunnerRecord runner;
  ExecutorKind executor = ExecutorKind::kLocal;

  RunStatus status = RunStatus::kPending;
  Stage stage = Stage::kSteps;
  std::optional<RunStatus> outcome;  ///< How it will end, once that is known.
  CancelLevel cancel_level = CancelLevel::kNone;
  bool finishing = false;  ///< After `step finish`.
  Failure error;
  std::optional<WallTime> started_at;
  std::optional<WallTime> finished_at;
  SandboxState sandbox_state = SandboxState::kClosed;
  std::int64_t sandbox_generation = 0;
  std::optional<Instant> sandbox_ends;
  bool sandbox_occupied = false;  ///< Its release must wait for the executor.
  std::string notices;            ///< Lines.

  HostId host{};  ///< Of a top run, until its attached flowctl has gone.
  std::string host_boot_id;

  /// A step of it, or of a child, succeeded only at a later attempt.
  bool passed_on_retry = false;
  /// Its $FLOW_STATE_DIR where that is not its own in the home, as for a retry. It may be relative
  /// to the home.
  std::optional<std::string> state_folder;

  [[nodiscard]] std::string state_path() const { return state_folder.value_or("state/" + id.text); }
  [[nodiscard]] SandboxId sandbox() const { return {id, sandbox_generation}; }
};

inline constexpr std::string_view kServerKind = "server";

/// One visit of a step, or one item of it.
struct StepRecord {
  StepKey key{};
  RunKey run{};
  RunKey root{};  ///< The top run above it. None for a step that ended under schema 1.
  std::string org;
  std::size_t node = 0;  ///< Step::index
  StepKey parent{};      ///< Its `parallel` or `for_each`.
  StepKey scope{};       ///< The item around it; for an item, its `for_each`.
  std::string name;
  std::string kind;
  std::int64_t visit = 1;
  bool is_item = false;
  GuardedJson item;

  Phase phase = Phase::kReady;
  bool condition_passed = false;
  std::int64_t attempts_used = 0;
  std::int64_t max_attempts = 1;
  AttemptKey attempt{};  ///< The latest.
  CancelLevel cancel_level = CancelLevel::kNone;
  std::size_t unmet_needs = 0;
  StepKey first_member{};  ///< A group's members have consecutive keys.
  std::int64_t members = 0;
  std::int64_t members_active = 0;
  std::int64_t members_done = 0;
  // What a wide group has left for later slices. Its last member is made first, to hold the keys.
  std::int64_t members_to_make = 0;
  std::int64_t members_to_stop = 0;
  std::int64_t member_output_bytes = 0;  ///< Of those that have ended, and of their own members.
  std::optional<Instant> due;
  std::optional<WallTime> due_at;  ///< The same, to show.
  std::optional<Blob> wait_key;    ///< Stands for the signal and correlation that it waits for.
  std::string waiting;             ///< A JSON object that says what it waits for.
  std::optional<std::string> question;  ///< What an approval asked.
  RunKey child{};
  std::optional<RunId> child_id;
  std::string next_step;  ///< From `step goto`.
  bool finishes_run = false;
  bool left_processes = false;
  bool left_files = false;
  bool reused = false;
  bool cached = false;     ///< It was up to date.
  std::string why_it_ran;  ///< If it has `sources`.
  bool in_pool = false;    ///< It holds a place, or waits for one.
  std::optional<WallTime> started_at;
  std::optional<WallTime> finished_at;
  Failure error;
  GuardedJson output;  ///< A group's is not stored: see group_output.hpp.

  /// See engine/steps/service.hpp.
  [[nodiscard]] bool is_server() const { return kind == kServerKind; }
  [[nodiscard]] StepKey member(std::size_t position) const {
    return StepKey{number_of(first_member) + static_cast<std::int64_t>(position)};
  }
};

struct AttemptRecord {
  AttemptKey key{};
  StepKey step{};
  RunId run_id;
  std::int64_t number = 0;               ///< Zero for an `if`.
  std::optional<ExecutorKind> executor;  ///< None for a child run.
  std::int64_t sandbox_generation = 0;
  std::optional<RunId> child_id;
  WallTime started_at{};
  std::int64_t fence = 0;  ///< Only one that runs under a lease has it.

  AttemptStatus status = AttemptStatus::kRunning;
  std::string boot_id;
  bool holds_worker = false;
  std::string job_id;
  std::string job_node;
  std::string job_reason;
  std::optional<int> exit_code;
  std::optional<std::int64_t> cpu_ms;
  std::optional<std::int64_t> peak_memory_bytes;
  Failure error;
  std::optional<WallTime> finished_at;
  // Once it has ended. Neither where it wrote nothing.
  bool log_in_file = false;
  bool log_inline = false;

  [[nodiscard]] AttemptId id() const { return {run_id, key}; }
  [[nodiscard]] bool is_condition() const { return number == 0; }
};

}  // namespace flow

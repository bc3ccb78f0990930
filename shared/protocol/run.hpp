#pragma once

#include <cstdint>

#include "shared/protocol/checkpoint.hpp"
#include "shared/protocol/fields.hpp"

// Runs, steps and attempts as the API shows them. docs/openapi.yaml says what each field means.
namespace flow {

/// Of a run, a step or an attempt.
enum class Status : std::uint8_t {
  kUnknown,  ///< One that only a later flowd has.
  kQueued,   ///< A request that waits for a slot, and is no run yet.
  kPending,
  kRunning,
  kRetrying,
  kSleeping,
  kPaused,
  kWaitingApproval,
  kSucceeded,
  kFailed,
  kSkipped,
  kCancelled,
  // Of a request that never became a run.
  kSuperseded,
  kRefused,
};

constexpr bool has_ended(Status status) { return status >= Status::kSucceeded; }
/// PENDING, RUNNING, ...
std::string_view name_of(Status status);
Status status_named(std::string_view name);
inline void read_name(std::string_view name, Status& status) { status = status_named(name); }

struct FailureView {
  std::string type;
  std::string message;
  TextOrNull step;
  FLOW_FIELDS(type, message, step)
};

struct JobView {
  TextOrNull id;
  TextOrNull node;
  TextOrNull reason;
  FLOW_FIELDS(id, node, reason)
};

/// What runs, steps and attempts all have.
struct Outcome {
  Status status = Status::kPending;
  std::optional<FailureView> error;
  std::optional<WallTime> started_at;
  std::optional<WallTime> finished_at;
};

struct AttemptView : Outcome {
  std::int64_t id = 0;
  std::int64_t number = 0;
  std::optional<int> exit_code;
  std::optional<std::int64_t> cpu_ms;
  std::optional<std::int64_t> peak_memory_bytes;
  TextOrNull child_run_id;
  Omittable<JobView> job;
  FLOW_FIELDS(status, error, started_at, finished_at, id, number, exit_code, cpu_ms,
              peak_memory_bytes, child_run_id, job)
};

struct WaitView {
  std::optional<WallTime> until;
  Omittable<std::string> signal;
  Omittable<std::string> correlation;
  Omittable<std::string> question;
  Omittable<std::string> message;
  Omittable<std::string> pool;
  Omittable<std::vector<std::string>> holders;
  Omittable<RawJson> inputs;  ///< What the answer must hold, as a definition declares it.
  FLOW_FIELDS(until, inputs, signal, correlation, question, message, pool, holders)
};

struct ProgressView {
  std::int64_t done = 0;
  std::int64_t total = 0;
  FLOW_FIELDS(done, total)
};

struct StepView : Outcome {
  std::optional<std::int64_t> id;  ///< None until it is reached.
  std::optional<std::int64_t> parent;
  std::string run_id;
  std::string name;
  std::string kind;
  std::int64_t visit = 1;
  TextOrNull item;  ///< Its values, in short.
  bool reused = false;
  bool cached = false;
  TextOrNull why_it_ran;
  std::optional<WallTime> next_attempt_at;
  std::int64_t max_attempts = 1;
  std::optional<WaitView> waiting;
  TextOrNull child_run_id;
  std::optional<ProgressView> progress;
  std::vector<AttemptView> attempts;    ///< In an event, only the latest.
  Omittable<bool> continue_on_error;    ///< Only in a whole run, and only where it is set.
  Omittable<Streamed<RawJson>> output;  ///< Only in a whole run.
  Omittable<AttemptView> condition;     ///< The run of its `if`.
  Omittable<std::string> asked;         ///< An approval's question, which outlasts `waiting`.
  Omittable<std::string> flow;          ///< Only among the waiting steps, as is the next.
  Omittable<TextOrNull> project;
  FLOW_FIELDS(status, error, started_at, finished_at, id, parent, run_id, name, kind, visit, item,
              reused, cached, why_it_ran, next_attempt_at, max_attempts, waiting, child_run_id,
              progress, attempts, continue_on_error, condition, asked, output, flow, project)
};

/// The output of an approval.
struct DecisionView {
  std::string by;
  FLOW_FIELDS(by)
};

struct QuestionView {
  std::string question;
  std::string step;
  std::string message;
  FLOW_FIELDS(question, step, message)
};

struct RunView : Outcome {
  std::string id;
  std::string flow;
  TextOrNull project;
  TextOrNull folder;
  std::int64_t version = 0;
  std::string org;
  std::string trigger;
  TextOrNull parent_id;
  TextOrNull retry_of;
  WallTime created_at{};
  TextOrNull scheduled_at;  ///< In its schedule's zone.
  std::optional<WallTime> queued_at;
  TextOrNull host;               ///< The runner, where its command ran on another machine.
  bool passed_on_retry = false;  ///< A step succeeded only at a later attempt.
  std::vector<std::string> notices;
  TextOrNull cancel_requested;  ///< "graceful" or "forced".
  // A brief run has none of these four.
  Omittable<std::vector<std::string>> retried_by;
  Omittable<RawJson> input;
  Omittable<RawJson> output;
  Omittable<Streamed<std::vector<StepView>>> steps;
  Omittable<std::vector<CheckpointView>> checkpoints;  ///< Only in a whole run that has some.
  Omittable<QuestionView> answered;                    ///< Only in the reply to a decision.
  FLOW_FIELDS(status, error, started_at, finished_at, id, flow, project, folder, version, org,
              trigger, parent_id, retry_of, created_at, scheduled_at, queued_at, host,
              passed_on_retry, notices, cancel_requested, retried_by, input, output, steps,
              checkpoints, answered)
};

struct RunPage {
  WithJson<std::vector<RunView>> runs;
  std::optional<std::int64_t> next;
  FLOW_FIELDS(runs, next)
};

struct WaitingPage {
  std::vector<StepView> steps;
  std::optional<std::int64_t> next;
  FLOW_FIELDS(steps, next)
};

}  // namespace flow

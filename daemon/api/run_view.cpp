#include "daemon/api/run_view.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/steps/approval.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/step_pages.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

Status shown_status(RunStatus status) { return status_named(name_of(status)); }

Status shown_status(AttemptStatus status) {
  if (status == AttemptStatus::kRunning) return Status::kRunning;
  if (status == AttemptStatus::kSucceeded) return Status::kSucceeded;
  return status == AttemptStatus::kFailed ? Status::kFailed : Status::kCancelled;
}

Status shown_status(Phase phase) {
  switch (phase) {
    case Phase::kQueued:
    case Phase::kHeld:
    case Phase::kReady:
    case Phase::kBlocked:
    case Phase::kAwaitingPlace:
      return Status::kPending;
    case Phase::kRunning:
    case Phase::kServing:
    case Phase::kChildActive:
    case Phase::kGroup:
      return Status::kRunning;
    case Phase::kBackoff:
      return Status::kRetrying;
    case Phase::kSleeping:
      return Status::kSleeping;
    case Phase::kApproval:
    case Phase::kChildApproval:
      return Status::kWaitingApproval;
    case Phase::kPaused:
    case Phase::kChildPaused:
      return Status::kPaused;
    case Phase::kSucceeded:
      return Status::kSucceeded;
    case Phase::kFailed:
      return Status::kFailed;
    case Phase::kSkipped:
      return Status::kSkipped;
    case Phase::kCancelled:
      break;
  }
  return Status::kCancelled;
}

std::optional<std::int64_t> shown_key(StepKey key) {
  return is_set(key) ? std::optional(number_of(key)) : std::nullopt;
}

TextOrNull shown_id(const std::optional<RunId>& id) { return id ? id->text : std::string(); }

std::optional<FailureView> failure_view(const Failure& error) {
  if (!error) return std::nullopt;
  return FailureView{error.type, error.message, error.step};
}

std::optional<WaitView> wait_view(const StepRecord& step) {
  if (step.waiting.empty() && step.phase != Phase::kSleeping) return std::nullopt;
  auto wait = RawJson{step.waiting}.as<WaitView>();
  if (step.phase == Phase::kApproval) wait.question = question_id(step.key);
  wait.until = step.due_at;
  return wait;
}

Json exec_input(const GuardedJson& input, const Vault* vault) {
  // Schema 1 stored them in clear.
  if (vault == nullptr) return without_arguments(shown(input));
  try {
    return shown(guard(*vault, reveal(*vault, input), secrets_in(*vault, input)));
  } catch (const Error&) {
    return shown(input);  // It was sealed with another key.
  }
}

}  // namespace

RunView run_summary(const RunRecord& run) {
  RunView view;
  view.id = run.id.text;
  view.flow = run.flow_name;
  view.project = run.project;
  if (!run.file.empty() && !run.runner) view.folder = Source{run.file}.directory();
  view.version = run.version_number;
  view.org = run.org;
  view.status = shown_status(run.status);
  view.trigger = run.trigger;
  view.parent_id = shown_id(run.parent_id);
  view.retry_of = shown_id(run.retry_of);
  if (has_ended(run.status)) view.error = failure_view(run.error);
  if (run.cancel_level != CancelLevel::kNone) {
    view.cancel_requested =
        std::string(run.cancel_level == CancelLevel::kForced ? "forced" : "graceful");
  }
  view.created_at = run.created_at;
  view.scheduled_at = run.slot.text;
  view.passed_on_retry = run.passed_on_retry;
  view.queued_at = run.queued_at;
  view.host = run.runner.host;
  view.started_at = run.started_at;
  view.finished_at = run.finished_at;
  view.notices = absl::StrSplit(run.notices, '\n', absl::SkipEmpty());
  return view;
}

RunView run_without_steps(Database& db, const RunRecord& run, const Vault* vault) {
  RunData data = store::get_run_data(db, run.key);
  RunView view = run_summary(run);
  if (!run.runner) view.folder = Source::decode(data.source).directory();
  view.retried_by = store::retries_of(db, run.id);
  view.input = is_exec_flow(run.flow_name) ? RawJson::of(exec_input(data.input, vault))
                                           : RawJson{std::move(data.input.shown)};
  view.output = RawJson{std::move(data.output.shown)};
  return view;
}

StepView step_view(const RunId& run, const StepRecord& step,
                   std::span<const AttemptRecord> attempts) {
  StepView view;
  view.id = shown_key(step.key);
  view.parent = shown_key(step.parent);
  view.run_id = run.text;
  view.name = step.name;
  view.kind = step.kind;
  view.visit = step.visit;
  view.status = shown_status(step.phase);
  view.error = failure_view(step.error);
  view.started_at = step.started_at;
  view.finished_at = step.finished_at;
  view.item = item_in_short(step);
  view.reused = step.reused;
  view.cached = step.cached;
  view.why_it_ran = step.why_it_ran;
  if (step.phase == Phase::kBackoff) view.next_attempt_at = step.due_at;
  view.max_attempts = step.max_attempts;
  view.waiting = wait_view(step);
  if (step.question) view.asked = *step.question;
  if (is_set(step.child)) view.child_run_id = shown_id(step.child_id);
  if (step.members > 0) view.progress = ProgressView{step.members_done, step.members};
  for (const AttemptRecord& attempt : attempts) {
    (attempt.is_condition() ? view.condition.emplace() : view.attempts.emplace_back()) =
        attempt_view(attempt);
  }
  return view;
}

AttemptView attempt_view(const AttemptRecord& attempt) {
  AttemptView view;
  view.id = number_of(attempt.key);
  view.number = attempt.number;
  view.status = shown_status(attempt.status);
  view.exit_code = attempt.exit_code;
  view.cpu_ms = attempt.cpu_ms;
  view.peak_memory_bytes = attempt.peak_memory_bytes;
  view.error = failure_view(attempt.error);
  view.started_at = attempt.started_at;
  view.finished_at = attempt.finished_at;
  view.child_run_id = shown_id(attempt.child_id);
  if (attempt.executor == ExecutorKind::kSlurm) {
    view.job = JobView{attempt.job_id, attempt.job_node, attempt.job_reason};
  }
  return view;
}

std::string item_in_short(const StepRecord& step) {
  if (step.item.shown.size() > store::kLongestReadItem) return excerpt(step.item.shown);
  const JsonText item = JsonText::stored(step.item.shown);
  if (!item.is_object()) return excerpt(item.as_text());
  std::string values;
  for (const auto& [key, value] : item.members()) {
    values += fmt::format("{}{}={}", values.empty() ? "" : ", ", key, value.as_text());
  }
  return excerpt(values, 160);
}

}  // namespace flow

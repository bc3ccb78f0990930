#include "daemon/engine/steps/attempts.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "daemon/engine/admission/pools.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr Duration kLongestBackoff = std::chrono::minutes(10);

Duration backoff_after(const ActiveStep& step) {
  const std::vector<Duration> delays = backoff_of(step);
  const auto failures = static_cast<std::size_t>(std::max<std::int64_t>(step.row.attempts_used, 1));
  return delays.at(std::min(failures, delays.size()) - 1);
}

}  // namespace

std::vector<Duration> backoff_of(const ActiveStep& step) {
  const std::vector<Duration> defaults{std::chrono::seconds(30), std::chrono::minutes(5)};
  std::vector<Duration> delays = inherited(
      step.spec, [](const Step& level) { return level.retry.backoff; },
      step.flow.retry.backoff.value_or(defaults));
  for (Duration& delay : delays) delay = std::min(delay, kLongestBackoff);
  return delays;
}

std::int64_t attempts_allowed(const ActiveStep& step, std::int64_t otherwise) {
  if (step.run.no_retry) return 1;
  return inherited(step.spec, [](const Step& level) { return level.retry.attempts; }, otherwise);
}

void open_attempt(Transaction& tx, const ActiveStep& step, AttemptRecord& attempt) {
  attempt.step = step.row.key;
  attempt.run_id = step.run.id;
  attempt.number = step.awaits_condition() ? 0 : step.row.attempts_used + 1;
  attempt.started_at = tx.now.wall;
  store::insert_attempt(tx.db, attempt);
  step.row.attempts_used += 1;
  step.row.attempt = attempt.key;
  step.row.error = {};
}

void close_attempt(Transaction& tx, AttemptRecord& attempt, AttemptStatus status) {
  attempt.status = status;
  attempt.holds_worker = false;
  give_up_place(tx, tx.step(attempt.step));
  attempt.boot_id.clear();
  attempt.finished_at = attempt.finished_at.value_or(tx.now.wall);
  store::update_attempt(tx.db, attempt);
}

void retry_or_fail(Transaction& tx, const ActiveStep& step, Failure error,
                   std::optional<Duration> delay) {
  tx.log("attempt_failed", {{"run_id", step.run.id.text},
                            {"step", step.row.name},
                            {"attempt", step.row.attempts_used},
                            {"error_type", error.type}});
  step.row.error = {std::move(error.type), std::move(error.message), step.row.name};
  if (step.row.attempts_used >= step.row.max_attempts) return end_step(tx, step, Phase::kFailed);
  // Even no delay goes through a timer, so attempts that fail at once cannot fill one transaction.
  const Duration wait = std::min(delay ? *delay : backoff_after(step), kLongestBackoff);
  step.row.due = tx.now.instant + wait;
  step.row.due_at = tx.now.wall + wait;
  enter_phase(tx, step, Phase::kBackoff);
}

void give_up_retries(Transaction& tx, const ActiveStep& step) {
  step.row.max_attempts = step.row.attempts_used;
  step.row.phase == Phase::kBackoff ? end_step(tx, step, Phase::kFailed) : tx.save(step.row);
}

void end_backoff(Transaction& tx, const ActiveStep& step, bool give_up) {
  if (step.row.phase != Phase::kBackoff) return;
  give_up ? give_up_retries(tx, step) : fire_step_timer(tx, step);
}

void end_backoff(Transaction& tx, const AttemptId& attempt, bool give_up) {
  const auto failed = store::find_attempt(tx.db, attempt);
  if (!failed)
    throw not_found(
        fmt::format("Run {} has no attempt {}", attempt.run.text, number_of(attempt.key)));
  const ActiveStep step = active_step(tx, failed->step);
  if (step.row.phase != Phase::kBackoff || step.row.attempt != attempt.key) {
    throw conflict(
        fmt::format("Step '{}' is not waiting for a retry after that attempt", step.row.name));
  }
  end_backoff(tx, step, give_up);
}

void end_backoffs(Transaction& tx, const RunRecord& run, bool give_up) {
  const Task::Kind kind = give_up ? Task::Kind::kGiveUpRetries : Task::Kind::kRetryNow;
  for (const StepKey step : store::open_steps(tx.db, run.key, Phase::kBackoff))
    tx.defer({kind, run.key, step});
}

}  // namespace flow

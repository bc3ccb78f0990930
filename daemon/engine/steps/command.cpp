#include "daemon/engine/steps/command.hpp"

#include "daemon/engine/admission/pools.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/sandbox.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "daemon/engine/steps/service.hpp"
#include "daemon/executors/executor.hpp"
#include "daemon/store/attempts.hpp"
#include "shared/base/error.hpp"

namespace flow {
namespace {

/// A cancel may take several turns to come down from a run to a step. This brings it at once to
/// `run`, and gives whether its steps are to stop.
bool catch_up_with_cancel(Transaction& tx, RunRecord& run) {
  if (run.stage == Stage::kFinally) return false;
  if (run.outcome) return true;
  if (!is_set(run.parent) || !catch_up_with_cancel(tx, tx.run(run.parent))) return false;
  cancel_run(tx, run, CancelLevel::kGraceful);
  return true;
}

void grant_lease(Transaction& tx, const ActiveStep& step) {
  // The executor's kind says only where the log is kept.
  AttemptRecord attempt{.executor = ExecutorKind::kLocal,
                        .fence = store::next_fence(tx.db, tx.now.wall)};
  if (!is_set(step.row.attempt)) step.row.started_at = tx.now.wall;
  open_attempt(tx, step, attempt);
  enter_phase(tx, step, Phase::kRunning);
  tx.after_commit(effect::GrantLease{lease_of(step.run, attempt)});
}

}  // namespace

void begin_action(Transaction& tx, const ActiveStep& step, const RunAction& action) {
  action.ready ? begin_service(tx, step) : queue_command(tx, step);
}

void queue_command(Transaction& tx, const ActiveStep& step) {
  step.row.max_attempts =
      ready_test_of(step.spec) != nullptr
          ? 1
          : attempts_allowed(step, step.flow.retry.attempts.value_or(kDefaultAttempts));
  if (!take_place(tx, step)) return;
  if (step.run.runner) return grant_lease(tx, step);
  if (!tx.state.executor.traits(executor_of(step)).takes_worker) return launch_command(tx, step);
  enter_phase(tx, step, Phase::kQueued);
}

void launch_command(Transaction& tx, const ActiveStep& step) {
  if (!open_sandbox(tx, step.run)) return enter_phase(tx, step, Phase::kHeld);
  fail_step_on_error(tx, step, [&] {
    AttemptSpec spec = describe_command(tx, step, step.row.attempts_used + 1);
    const ExecutorTraits traits = tx.state.executor.traits(spec.executor);
    const bool is_server = step.row.is_server();
    AttemptRecord attempt{.executor = spec.executor,
                          .sandbox_generation = step.run.sandbox_generation,
                          .boot_id = tx.state.boot_id,
                          .holds_worker = traits.takes_worker && !is_server};
    if (!is_set(step.row.attempt)) step.row.started_at = tx.now.wall;
    open_attempt(tx, step, attempt);
    enter_phase(tx, step, is_server ? Phase::kServing : Phase::kRunning);
    if (traits.needs_release || is_server) occupy_sandbox(tx, step.run);
    spec.id = attempt.id();
    tx.after_commit(effect::StartAttempt{std::move(spec)});
  });
}

void relaunch_command(Transaction& tx, const ActiveStep& step, AttemptRecord& attempt) {
  const auto give_up = [&](Ending ending, std::string detail) {
    command_ended(tx, step, attempt, {.ending = ending, .detail = std::move(detail)});
  };
  const RunRecord& run = step.run;
  if (!step.row.is_server() && catch_up_with_cancel(tx, step.run))
    cancel_step(tx, step, CancelLevel::kGraceful);
  if (step.row.cancel_level != CancelLevel::kNone) return give_up(Ending::kCancelled, "");
  const bool sandbox_lives = run.sandbox_state == SandboxState::kOpen &&
                             run.sandbox_generation == attempt.sandbox_generation &&
                             run.sandbox_ends.value_or(Instant::max()) > tx.now.instant;
  if (!sandbox_lives) return give_up(Ending::kSandboxExpired, "");
  try {
    AttemptSpec spec = describe_command(tx, step, step.row.attempts_used);
    spec.id = attempt.id();
    attempt.boot_id = tx.state.boot_id;
    store::update_attempt(tx.db, attempt);
    tx.after_commit(effect::StartAttempt{std::move(spec)});
  } catch (const Error& error) {
    give_up(Ending::kUnrunnable, error.what());
  }
}

void cancel_command(Transaction& tx, const ActiveStep& step) {
  tx.save(step.row);
  tx.after_commit(effect::CancelAttempt{{step.run.id, step.row.attempt},
                                        step.row.cancel_level == CancelLevel::kForced});
}

Lease lease_of(const RunRecord& run, const AttemptRecord& attempt) {
  return {attempt.id(), run.org, run.runner.holder, {Duration(run.runner.lease_ms)}, attempt.fence};
}

void end_leased_attempt(Transaction& tx, const AttemptEnded& report, bool last) {
  auto attempt = store::find_attempt(tx.db, report.id);
  if (!attempt || attempt->status != AttemptStatus::kRunning) return;
  const ActiveStep step = active_step(tx, attempt->step);
  // Only its runner could make another, and the slot must not wait for one that has gone.
  if (last || report.result.ending == Ending::kLost) give_up_retries(tx, step);
  command_ended(tx, step, *attempt, report.result);
}

}  // namespace flow

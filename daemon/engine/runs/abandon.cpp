#include "daemon/engine/runs/abandon.hpp"

#include "daemon/engine/failure.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/sandbox.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "daemon/engine/steps/child.hpp"
#include "daemon/store/attempts.hpp"

namespace flow {
namespace {

/// The run itself, or the nearest one above it; null for none.
const RunRecord* abandoned_above(Transaction& tx, const RunRecord& run) {
  if (run.stage == Stage::kClosing && run.error.type == failure::kInternal) return &run;
  return is_set(run.parent) ? abandoned_above(tx, tx.run(run.parent)) : nullptr;
}

void abandon_with(Transaction& tx, RunRecord& run, Failure error) {
  if (has_ended(run.status)) return;
  run.stage = Stage::kClosing;
  run.outcome = RunStatus::kFailed;
  run.error = std::move(error);
  tx.save(run);
  occupy_sandbox(tx, run);  // Its release ends the commands that still run.
  const RunKey root = tx.root_of(run).key;
  store::add_for_open_steps(tx.db, root, run.key, Task::Kind::kAbandonStep);
  tx.effects.backlogs.try_emplace(root);
}

}  // namespace

void abandon_run(Transaction& tx, RunKey run, const std::string& cause) {
  const std::string message = "flowd cannot go on with this run: " + cause;
  abandon_with(tx, tx.run(run), {failure::kInternal, masked_for(tx, tx.run(run), message)});
}

bool is_abandoned(Transaction& tx, const RunRecord& run) {
  return abandoned_above(tx, run) != nullptr;
}

void abandon_step(Transaction& tx, StepRecord& step) {
  if (has_ended(step.phase)) return;
  const RunRecord* cause = abandoned_above(tx, tx.run(step.run));
  const Failure error = cause != nullptr ? cause->error : Failure{failure::kInternal};
  if (waits_for_child(step) && is_set(step.attempt) && !has_ended(tx.run(step.child).status)) {
    // It ends after its child, so that no slot is freed while a process of that still runs.
    step.due.reset();
    tx.save(step);
    return abandon_with(tx, tx.run(step.child), error);
  }
  for (AttemptRecord& attempt : store::attempts_of(tx.db, step.key, step.attempt)) {
    if (attempt.status != AttemptStatus::kRunning) continue;
    attempt.error = error;
    close_attempt(tx, attempt, AttemptStatus::kFailed);
  }
  step.error = error;
  record_step_end(tx, step, Phase::kFailed);
}

}  // namespace flow

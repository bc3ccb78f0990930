#include "daemon/engine/runs/abandon.hpp"

#include "daemon/engine/failure.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/sandbox.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"

namespace flow {
namespace {

void abandon_step(Transaction& tx, StepRecord& step, const Failure& error) {
  for (AttemptRecord& attempt : store::attempts_of(tx.db, step.key, step.attempt)) {
    if (attempt.status != AttemptStatus::kRunning) continue;
    attempt.error = error;
    close_attempt(tx, attempt, AttemptStatus::kFailed);
  }
  step.error = error;
  record_step_end(tx, step, Phase::kFailed);
}

}  // namespace

void abandon_run(Transaction& tx, RunKey run, const std::string& cause) {
  std::vector<RunKey> tree = store::descendants(tx.db, tx.run(run));
  tree.push_back(run);
  const Failure error{failure::kInternal,
                      masked_for(tx, tx.run(run), "flowd cannot go on with this run: " + cause)};
  for (const RunKey key : tree) {
    RunRecord& record = tx.run(key);
    if (has_ended(record.status)) continue;
    for (const StepKey step : store::steps_of(tx.db, key)) {
      if (!has_ended(tx.step(step).phase)) abandon_step(tx, tx.step(step), error);
    }
    record.stage = Stage::kClosing;
    record.outcome = RunStatus::kFailed;
    record.error = error;
    tx.save(record);
    occupy_sandbox(tx, record);  // Its release ends the commands that still run.
  }
}

}  // namespace flow

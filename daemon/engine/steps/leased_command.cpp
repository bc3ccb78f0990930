#include "daemon/engine/steps/leased_command.hpp"

#include "daemon/engine/steps/attempts.hpp"
#include "daemon/engine/steps/command.hpp"
#include "daemon/store/attempts.hpp"
#include "shared/base/error.hpp"

namespace flow {

Lease lease_of(const RunRecord& run, const AttemptRecord& attempt) {
  return {attempt.id(), run.org, run.runner.holder, {Duration(run.runner.lease_ms)}, attempt.fence};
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

void end_leased_attempt(Transaction& tx, const AttemptEnded& report, bool last) {
  auto attempt = store::find_attempt(tx.db, report.id);
  if (!attempt || attempt->status != AttemptStatus::kRunning) return;
  const ActiveStep step = active_step(tx, attempt->step);
  // Only its runner could make another, and the slot must not wait for one that has gone.
  if (last || report.result.ending == Ending::kLost) give_up_retries(tx, step);
  command_ended(tx, step, *attempt, report.result);
}

}  // namespace flow

#include "daemon/engine/runs/host.hpp"

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"

namespace flow {
namespace {

/// False where its command has yet to begin.
bool make_attempt_the_last(Transaction& tx, const RunRecord& run) {
  const auto open = store::next_open_member(tx.db, run.key, StepKey{});
  if (!open) return false;
  const ActiveStep step = active_step(tx, *open);
  if (step.row.phase != Phase::kRunning && step.row.phase != Phase::kBackoff) return false;
  give_up_retries(tx, step);
  return true;
}

}  // namespace

HostId host_of(Transaction& tx, const ActiveStep& step) {
  const HostId host = tx.root_of(step.run).host;
  if (!is_set(host) && tx.context(step.run).caller.needs_host) {
    throw invalid("The flowctl that was to run the command has exited");
  }
  return host;
}

void host_left(Transaction& tx, const RunId& id) {
  const auto found = store::find_run(tx.db, id);
  if (!found || has_ended(found->status)) return;
  RunRecord& run = tx.run(found->key);
  tx.state.blamed_root = run.key;
  run.host = {};
  const bool rebooted = std::exchange(run.host_boot_id, {}) != tx.state.boot_id;
  tx.save(run);
  if (run.stage != Stage::kSteps || run.outcome) return;
  if (tx.context(run).caller.needs_host ? make_attempt_the_last(tx, run) : rebooted) return;
  run.notices +=
      "Cancelled, as the flowctl that started it has gone. With --detach or --idempotency-key, a "
      "run outlives its caller\n";
  cancel_run(tx, run, CancelLevel::kGraceful);
}

void host_interrupted(Transaction& tx, const ActiveStep& step) {
  // Each by itself, as a cancel may take several turns to come down from the top.
  for (RunKey key = step.run.key; is_set(key); key = tx.run(key).parent) {
    cancel_run(tx, tx.run(key), CancelLevel::kGraceful);
  }
  cancel_step(tx, step, CancelLevel::kGraceful);
}

}  // namespace flow

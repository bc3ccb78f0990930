#include "daemon/engine/runs/run_status.hpp"

#include <algorithm>
#include <array>

#include "daemon/engine/extension.hpp"
#include "daemon/engine/runs/abandon.hpp"
#include "daemon/engine/runs/retry.hpp"
#include "daemon/engine/runs/sandbox.hpp"
#include "daemon/engine/steps/child.hpp"
#include "daemon/engine/steps/needs.hpp"
#include "daemon/store/idempotency.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

constexpr std::array<std::string_view, 11> kRunStatusNames{
    "PENDING",   "RUNNING", "PAUSED",    "WAITING_APPROVAL", "SUCCEEDED", "FAILED",
    "CANCELLED", "QUEUED",  "CANCELLED", "SUPERSEDED",       "REFUSED"};

/// The status that the run takes once its sandbox is released, if it has no more use for one.
std::optional<RunStatus> resting_status(Transaction& tx, const RunRecord& run) {
  if (run.stage == Stage::kClosing) {
    const bool steps_remain = is_abandoned(tx, run) && store::lowest_open_phase(tx.db, run.key);
    return steps_remain ? std::nullopt : run.outcome;
  }
  const auto phase = store::lowest_open_phase(tx.db, run.key);
  if (phase < Phase::kApproval || store::has_own_tasks(tx.db, run.key)) return std::nullopt;
  if (phase >= Phase::kApproval && phase <= Phase::kChildPaused &&
      store::first_open_step(tx.db, run.key, Phase::kAwaitingPlace)) {
    return std::nullopt;
  }
  if (phase == Phase::kApproval || phase == Phase::kChildApproval) {
    return RunStatus::kWaitingApproval;
  }
  if (phase == Phase::kPaused || phase == Phase::kChildPaused) return RunStatus::kPaused;
  return std::nullopt;
}

void end_run(Transaction& tx, RunRecord& run) {
  invariant(!store::lowest_open_phase(tx.db, run.key), "a run ends after all its steps");
  run.finished_at = tx.now.wall;
  tx.flush(run);
  store::delete_run_environment(tx.db, run.key);
  for (const BudgetKey budget : {run.budget, run.split_budget}) {
    if (is_set(budget)) tx.effects.freed_slots.push_back(budget);
  }
  tx.after_commit(effect::ReportEnd{run});
  if (run.status == RunStatus::kSucceeded) {
    for (const RunRecord& earlier : runs_retried_by(tx.db, run))
      store::move_idempotency_keys(tx.db, earlier.key, run.key);
  }
  for (Extension* extension : tx.state.extensions) extension->run_ended(tx, run);
}

}  // namespace

std::string_view name_of(RunStatus status) {
  return kRunStatusNames.at(static_cast<std::size_t>(status));
}

std::optional<RunStatus> run_status_named(std::string_view name) {
  const auto status = enum_named<RunStatus>(kRunStatusNames, name);
  return status <= RunStatus::kCancelled ? status : std::nullopt;
}

void settle_run(Transaction& tx, RunRecord& run) {
  if (has_ended(run.status)) return;
  RunStatus status = run.started_at ? RunStatus::kRunning : RunStatus::kPending;
  if (const auto resting = resting_status(tx, run)) {
    release_sandbox(tx, run);
    if (run.sandbox_state == SandboxState::kClosed &&
        !store::first_open_step(tx.db, run.key, Phase::kServing)) {
      status = *resting;
    }
    tx.state.contexts.erase(run.id);
    tx.state.values.forget(run.id);
  }
  if (status == run.status) return;
  run.status = status;
  tx.save(run);
  if (has_ended(status)) end_run(tx, run);
  if (!is_set(run.parent)) return;
  child_changed(tx, run);
  shared_child_changed(tx, run);
}

}  // namespace flow

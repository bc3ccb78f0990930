#include "daemon/engine/executor_events.hpp"

#include "daemon/engine/runs/abandon.hpp"
#include "daemon/engine/runs/host.hpp"
#include "daemon/engine/runs/sandbox.hpp"
#include "daemon/engine/steps/command.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"

namespace flow {
namespace {

void on_attempt_event(Transaction& tx, AttemptRecord& attempt, const AttemptEnded& event) {
  if (attempt.fence > 0) return end_leased_attempt(tx, event, false);
  command_ended(tx, active_step(tx, attempt.step), attempt, event.result);
}

void on_attempt_event(Transaction& tx, AttemptRecord& attempt, const AttemptUnstarted& /*event*/) {
  relaunch_command(tx, active_step(tx, attempt.step), attempt);
}

void on_attempt_event(Transaction& tx, AttemptRecord& attempt, const OutputAvailable& /*event*/) {
  tx.note_log_growth(tx.step(attempt.step));
}

void on_attempt_event(Transaction& tx, AttemptRecord& attempt, const AttemptPlaced& event) {
  attempt.job_id = event.job_id;
  attempt.job_node = event.node;
  attempt.job_reason = event.reason;
  store::update_attempt(tx.db, attempt);
  tx.save(tx.step(attempt.step));
}

void on_event(Transaction& tx, const SandboxReleased& event) { sandbox_released(tx, event); }

void on_event(Transaction& tx, const HostLeft& event) { host_left(tx, event.run); }

template <typename Event>
void on_event(Transaction& tx, const Event& event) {
  auto attempt = store::find_attempt(tx.db, event.id);
  if (!attempt || attempt->status != AttemptStatus::kRunning) return;
  if (!is_abandoned(tx, tx.run(tx.step(attempt->step).run))) on_attempt_event(tx, *attempt, event);
}

}  // namespace

void handle_executor_event(Transaction& tx, const ExecutorEvent& event) {
  std::visit([&](const auto& happened) { on_event(tx, happened); }, event);
}

void resume_owed_effects(EngineState& state) {
  const std::vector<AttemptRecord> attempts = store::running_commands(state.db);
  const std::vector<RunRecord> runs = store::runs_with_sandbox(state.db);
  std::vector<Orphan> orphans;
  orphans.reserve(attempts.size());
  for (const AttemptRecord& attempt : attempts) {
    if (attempt.fence > 0) {
      state.leases.adopt(lease_of(store::get_run(state.db, attempt.run_id), attempt));
      continue;
    }
    orphans.push_back({attempt.id(), SandboxId{attempt.run_id, attempt.sandbox_generation},
                       attempt.executor.value_or(ExecutorKind::kLocal),
                       attempt.boot_id == state.boot_id});
  }
  std::vector<SandboxId> sandboxes;
  sandboxes.reserve(runs.size());
  for (const RunRecord& run : runs) sandboxes.push_back(run.sandbox());
  state.executor.recover(orphans, sandboxes);
  for (const RunRecord& run : store::runs_with_host(state.db)) {
    state.executor.watch_host(run.host, run.id);
  }

  for (const AttemptRecord& attempt : attempts) {
    const CancelLevel level = store::get_step(state.db, attempt.step).cancel_level;
    if (level == CancelLevel::kNone) continue;
    perform(state, {effect::CancelAttempt{attempt.id(), level == CancelLevel::kForced}});
  }
  for (const RunRecord& run : runs) {
    if (run.sandbox_state == SandboxState::kReleasing) state.executor.release(run.sandbox());
  }
}

}  // namespace flow

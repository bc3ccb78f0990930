#include "daemon/engine/runs/run_progress.hpp"

#include "daemon/engine/admission/waiting_line.hpp"
#include "daemon/engine/runs/abandon.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/steps/group.hpp"
#include "daemon/store/reusable.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

void enter_top_level_step(Transaction& tx, RunRecord& run, const Step& spec) {
  StepRecord row = new_step(run, spec, store::latest_visit(tx.db, run.key, spec.index) + 1);
  tx.insert(row);
  start_step(tx, active_step(tx, row.key));
}

/// The first cause stands; only a success can still turn into something else.
void spoil_outcome(Transaction& tx, RunRecord& run, RunStatus outcome, Failure error) {
  if (run.outcome.value_or(RunStatus::kSucceeded) != RunStatus::kSucceeded) return;
  run.outcome = outcome;
  run.error = std::move(error);
  tx.save(run);
}

/// Nothing, unless the run is still a success after rendering it.
std::optional<GuardedJson> render_run_output(Transaction& tx, RunRecord& run, const Flow& flow) {
  if (!flow.output || run.outcome != RunStatus::kSucceeded) return std::nullopt;
  try {
    RunScope scope(tx, run, nullptr);
    return tx.context(run).guard(tx.vault, render_data(*flow.output, scope));
  } catch (const Error& error) {
    const std::string message = std::string("The flow's output: ") + error.what();
    spoil_outcome(tx, run, RunStatus::kFailed,
                  {failure::kStepOutput, masked_for(tx, run, message)});
    return std::nullopt;
  }
}

void close_run(Transaction& tx, RunRecord& run, const Flow& flow) {
  if (const auto output = render_run_output(tx, run, flow)) {
    store::set_run_output(tx.db, run.key, *output);
  }
  run.stage = Stage::kClosing;
  tx.save(run);
}

void enter_finally_step(Transaction& tx, RunRecord& run, const Flow& flow, std::size_t position) {
  const bool stopped = run.cancel_level == CancelLevel::kForced || run.finishing;
  if (stopped || position >= flow.finally.size()) return close_run(tx, run, flow);
  enter_top_level_step(tx, run, flow.finally[position]);
}

void begin_finally(Transaction& tx, RunRecord& run, const Flow& flow) {
  run.outcome = run.outcome.value_or(RunStatus::kSucceeded);
  run.stage = Stage::kFinally;
  run.finishing = false;
  tx.save(run);
  // An output that cannot be rendered fails the run, and $FLOW_STATUS must say so.
  if (!flow.finally.empty()) render_run_output(tx, run, flow);
  enter_finally_step(tx, run, flow, 0);
}

const Step* step_after(Transaction& tx, const ActiveStep& step) {
  if (step.run.outcome || step.run.finishing) return nullptr;
  if (step.row.next_step.empty()) {
    const std::size_t position = step.spec.position + 1;
    return position < step.flow.steps.size() ? &step.flow.steps[position] : nullptr;
  }
  const Step* target = step.flow.steps_by_name.at(step.row.next_step);
  // A retry that starts a turn of a loop by itself has left the earlier run's path.
  if (step.run.retry_of && !step.row.reused && target->position <= step.spec.position) {
    store::drop_reusable(tx.db, step.run.key);
  }
  return target;
}

}  // namespace

void begin_run(Transaction& tx, RunRecord& run) {
  const Flow& flow = tx.definition(run.version);
  if (run.outcome || flow.steps.empty()) return begin_finally(tx, run, flow);
  enter_top_level_step(tx, run, flow.steps.front());
}

void mark_run_started(Transaction& tx, RunRecord& run) {
  if (run.started_at) return;
  run.started_at = tx.now.wall;
  tx.save(run);
}

void top_level_step_ended(Transaction& tx, const ActiveStep& step) {
  if (step.row.phase != Phase::kCancelled) mark_run_started(tx, step.run);
  if (has_failed_hard(step)) spoil_outcome(tx, step.run, RunStatus::kFailed, step.row.error);
  if (step.spec.in_finally) {
    enter_finally_step(tx, step.run, step.flow, step.spec.position + 1);
  } else if (const Step* next = step_after(tx, step)) {
    enter_top_level_step(tx, step.run, *next);
  } else {
    begin_finally(tx, step.run, step.flow);
  }
}

void finish_run_early(Transaction& tx, RunRecord& run) {
  if (run.finishing) return;
  run.finishing = true;
  tx.save(run);
  if (const auto open = store::next_open_member(tx.db, run.key, StepKey{})) {
    if (tx.step(*open).phase == Phase::kGroup) stop_group(tx, active_step(tx, *open));
  }
}

void cancel_run(Transaction& tx, RunRecord& run, CancelLevel level) {
  if (run.stage == Stage::kClosing || level <= run.cancel_level) return;
  run.cancel_level = level;
  tx.save(run);
  if (run.stage == Stage::kFinally && level != CancelLevel::kForced) return;
  spoil_outcome(tx, run, RunStatus::kCancelled, {failure::kCancelled, "The run was cancelled"});
  if (const auto open = store::next_open_member(tx.db, run.key, StepKey{})) {
    cancel_step(tx, active_step(tx, *open), level);
  }
}

void fail_run(Transaction& tx, RunRecord& run, Failure error) {
  spoil_outcome(tx, run, RunStatus::kFailed, std::move(error));
  const auto open = store::next_open_member(tx.db, run.key, StepKey{});
  if (open && run.stage == Stage::kSteps)
    cancel_step(tx, active_step(tx, *open), CancelLevel::kGraceful);
}

void request_cancel(Transaction& tx, RunRecord& run, std::optional<bool> force) {
  if (run.stage == Stage::kClosing) return;
  if (run.status == RunStatus::kQueued) return cancel_request(tx, run);
  try {
    tx.definition(run.version);
  } catch (const Error& error) {
    return abandon_run(tx, run.key, error.what());
  }
  const bool forced = force.value_or(run.cancel_level != CancelLevel::kNone);
  cancel_run(tx, run, forced ? CancelLevel::kForced : CancelLevel::kGraceful);
}

std::string masked_for(Transaction& tx, const RunRecord& run, std::string message) {
  try {
    return tx.context(run).mask(std::move(message));
  } catch (const Error& unsealing) {
    return unsealing.what();
  }
}

void add_notice(Transaction& tx, RunRecord& run, const std::string& line) {
  constexpr std::size_t kMaxNoticeBytes = 8192;  // A loop could add one for ever.
  if (run.notices.size() >= kMaxNoticeBytes) return;
  run.notices += line + '\n';
  tx.save(run);
}

}  // namespace flow

#include "daemon/engine/steps/step.hpp"

#include <array>
#include <utility>

#include "daemon/engine/admission/pools.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/engine/runs/retry.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/steps/approval.hpp"
#include "daemon/engine/steps/child.hpp"
#include "daemon/engine/steps/command.hpp"
#include "daemon/engine/steps/group.hpp"
#include "daemon/engine/steps/needs.hpp"
#include "daemon/engine/steps/pause.hpp"
#include "daemon/engine/steps/service.hpp"
#include "daemon/engine/steps/sleep.hpp"
#include "daemon/store/signals.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// In the order of Action's alternatives.
constexpr std::array kActionNames{"run", "parallel", "flow", "approval", "pause", "sleep"};
static_assert(kActionNames.size() == std::variant_size_v<Action>);

bool reuse_earlier_success(Transaction& tx, const ActiveStep& step) {
  auto earlier = take_earlier_result(tx, step);
  if (!earlier) return false;
  if (earlier->failed_child) {
    step.row.child_id = earlier->failed_child;
    return false;
  }
  step.row.reused = true;
  step.row.question = std::move(earlier->question);
  step.row.next_step = std::move(earlier->next_step);
  step.row.finishes_run = earlier->finishes_run;
  succeed_with_foreign_output(tx, step, earlier->output);
  return true;
}

void note_pass_on_retry(Transaction& tx, RunRecord& run) {
  if (std::exchange(run.passed_on_retry, true)) return;
  tx.save(run);
  if (is_set(run.parent)) note_pass_on_retry(tx, tx.run(run.parent));
}

void stop_waiting(StepRecord& row) {
  row.due.reset();
  row.due_at.reset();
  row.wait_key.reset();
  row.waiting.clear();
}

}  // namespace

ActiveStep active_step(Transaction& tx, StepKey key) {
  StepRecord& row = tx.step(key);
  RunRecord& run = tx.run(row.run);
  tx.state.blamed_root = tx.root_of(run).key;
  const Flow& flow = tx.definition(run.version);
  return {run, flow, *flow.all_steps.at(row.node), row};
}

std::string kind_of(const Step& spec, bool is_item) {
  if (spec.for_each && !is_item) return "for_each";
  if (spec.is_need) return kNeedKind;
  return ready_test_of(spec) != nullptr ? "service" : kActionNames.at(spec.action.index());
}

StepRecord new_step(const RunRecord& run, const Step& spec, std::int64_t visit) {
  return {.run = run.key,
          .org = run.org,
          .node = spec.index,
          .name = spec.name,
          .kind = kind_of(spec, false),
          .visit = visit};
}

std::vector<const StepRecord*> levels_of(Transaction& tx, const StepRecord& step) {
  if (step.is_server()) return levels_of(tx, tx.step(step.parent));
  std::vector<const StepRecord*> levels{&step};
  for (const StepRecord* inner = &step; is_set(inner->parent);) {
    const StepRecord* outer = &tx.step(inner->parent);
    if (!inner->is_item) levels.push_back(outer);
    inner = outer;
  }
  return levels;
}

const StepRecord* nearest_item(Transaction& tx, const StepRecord& step) {
  if (step.is_server()) return nearest_item(tx, tx.step(step.parent));
  if (step.is_item) return &step;
  return is_set(step.scope) ? &tx.step(step.scope) : nullptr;
}

void start_step(Transaction& tx, const ActiveStep& step) {
  invariant(step.row.phase == Phase::kReady, "a step starts once");
  step.row.started_at = tx.now.wall;
  fail_step_on_error(tx, step, [&] {
    if (tx.context(step.run).options.leaves_out(step.spec.index))
      return end_step(tx, step, Phase::kSkipped);
    if (step.is_for_each()) return begin_for_each(tx, step);
    if (!reuse_earlier_success(tx, step)) continue_step(tx, step);
  });
}

void continue_step(Transaction& tx, const ActiveStep& step) {
  fail_step_on_error(tx, step, [&] {
    if (step.awaits_condition()) return queue_command(tx, step);
    if (step.spec.is_need) return begin_need(tx, step);
    std::visit([&](const auto& action) { begin_action(tx, step, action); }, step.spec.action);
  });
}

void enter_phase(Transaction& tx, const ActiveStep& step, Phase phase, Duration timer) {
  step.row.phase = phase;
  if (timer > Duration::zero()) {
    step.row.due = tx.now.instant + timer;
    step.row.due_at = tx.now.wall + timer;
  }
  tx.save(step.row);
  // A run is PENDING until a step does more than wait for its first worker, or its place.
  if (phase != Phase::kQueued && phase != Phase::kAwaitingPlace) mark_run_started(tx, step.run);
  if (phase != Phase::kApproval && phase != Phase::kPaused) return;
  for (Extension* extension : tx.state.extensions) extension->step_waits(tx, step.row);
}

void succeed_step(Transaction& tx, const ActiveStep& step, const JsonText& output) {
  step.row.output = tx.context(step.run).guard(tx.vault, output);
  end_step(tx, step, Phase::kSucceeded);
}

void succeed_with_foreign_output(Transaction& tx, const ActiveStep& step,
                                 const GuardedJson& output) {
  fail_step_on_error(tx, step, [&] {
    tx.mask_secrets_of(output, step.run);
    succeed_step(tx, step, reveal_text(tx.vault, output));
  });
}

void fail_step(Transaction& tx, const ActiveStep& step, const char* type, std::string message) {
  step.row.error = {type, std::move(message), step.row.name};
  end_step(tx, step, Phase::kFailed);
}

void record_step_end(Transaction& tx, StepRecord& row, Phase ending) {
  invariant(!has_ended(row.phase), "a step ends once");
  // Its signal may still come, and is then kept for a retry.
  if (row.wait_key && ending != Phase::kSucceeded)
    store::add_signal_address(tx.db, *row.wait_key, row.key);
  stop_waiting(row);
  give_up_place(tx, row);
  if (ending != Phase::kFailed) row.error = {};
  if (ending != Phase::kSucceeded && row.error.type != failure::kApprovalRejected) row.output = {};
  row.phase = ending;
  row.finished_at = tx.now.wall;
  tx.save(row);
}

void end_step(Transaction& tx, const ActiveStep& step, Phase ending) {
  record_step_end(tx, step.row, ending);
  if (ending == Phase::kSucceeded && step.row.attempts_used > 1) note_pass_on_retry(tx, step.run);
  tx.defer({Task::Kind::kTellEnd, step.run.key, step.row.key});
  // If the group waits in the backlog to go on, it must hear of this first.
  if (is_set(step.row.parent) && has_failed_hard(step)) {
    tx.defer({Task::Kind::kAdvanceGroup, step.run.key, step.row.parent});
  }
}

void tell_of_end(Transaction& tx, const ActiveStep& step) {
  if (step.row.is_server()) return;
  if (step.row.finishes_run) finish_run_early(tx, step.run);
  if (is_set(step.row.parent)) {
    member_ended(tx, active_step(tx, step.row.parent), step);
  } else {
    top_level_step_ended(tx, step);
  }
}

void fail_step_on_error(Transaction& tx, const ActiveStep& step,
                        const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    fail_step(tx, step, failure::kStepSetup, masked_for(tx, step.run, error.what()));
  }
}

bool has_failed_hard(const ActiveStep& step) {
  return step.row.phase == Phase::kFailed &&
         (!step.spec.continue_on_error || step.row.error.type == failure::kPauseTimeout);
}

void cancel_step(Transaction& tx, const ActiveStep& step, CancelLevel level) {
  if (has_ended(step.row.phase) || level <= step.row.cancel_level) return;
  step.row.cancel_level = level;
  if (step.row.phase == Phase::kRunning) return cancel_command(tx, step);
  if (step.row.phase == Phase::kGroup) return stop_group(tx, step);
  // With no attempt, it only shares the child of another step.
  if (waits_for_child(step.row) && is_set(step.row.attempt)) return cancel_child(tx, step, level);
  end_step(tx, step, Phase::kCancelled);
}

bool is_due(const Transaction& tx, const StepRecord& step) {
  return step.due && *step.due <= tx.now.instant;
}

void fire_step_timer(Transaction& tx, const ActiveStep& step) {
  if (step.row.phase == Phase::kSleeping) return end_sleep(tx, step);
  if (step.row.phase == Phase::kPaused) return time_out_pause(tx, step);
  if (step.row.phase == Phase::kApproval) return time_out_approval(tx, step);
  stop_waiting(step.row);
  waits_for_child(step.row) ? time_out_child(tx, step) : continue_step(tx, step);
}

}  // namespace flow

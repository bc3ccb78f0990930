#include "daemon/engine/runs/tasks.hpp"

#include "daemon/engine/admission/pools.hpp"
#include "daemon/engine/runs/abandon.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/sandbox.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "daemon/engine/steps/group.hpp"
#include "daemon/engine/steps/pause.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/store/steps.hpp"

namespace flow {

void do_task(Transaction& tx, const Task& task) {
  RunRecord& run = tx.run(task.run);
  const bool is_over = run.stage == Stage::kClosing || is_abandoned(tx, run);
  if (is_over && task.kind != Task::Kind::kAbandonStep) return;
  tx.settle_later(run.key);
  switch (task.kind) {
    case Task::Kind::kBeginRun:
      return begin_run(tx, run);
    case Task::Kind::kTellEnd:
      return tell_of_end(tx, active_step(tx, task.step));
    case Task::Kind::kAdvanceGroup:
      return advance_group(tx, active_step(tx, task.step));
    case Task::Kind::kUsePlace:
      return use_place(tx, active_step(tx, task.step));
    case Task::Kind::kResumeHeldSteps:
      return resume_held_steps(tx, run);
    case Task::Kind::kAbandonStep:
      return abandon_step(tx, tx.step(task.step));
    case Task::Kind::kRetryNow:
    case Task::Kind::kGiveUpRetries:
      return end_backoff(tx, active_step(tx, task.step), task.kind == Task::Kind::kGiveUpRetries);
    case Task::Kind::kTakeSignal:
      return take_handed_signal(tx, active_step(tx, task.step), task.signal);
  }
}

void take_slice(Transaction& tx, RunKey root) {
  tx.state.blamed_root = root;
  do {
    if (const auto task = store::take_from_backlog(tx.db, root)) {
      do_task(tx, *task);
    } else if (const auto step = store::first_step_due(tx.db, root, tx.now.instant)) {
      tx.streak = {tx.now.wall};
      fire_step_timer(tx, active_step(tx, *step));
    } else {
      return;
    }
    tx.do_tasks();
  } while (tx.slice_lasts());
}

}  // namespace flow

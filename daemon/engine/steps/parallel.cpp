
#include "daemon/engine/steps/group.hpp"

namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const ParallelAction& action) {
  begin_group(tx, step, action.steps.size());
}

StepRecord new_branch(const ActiveStep& step, std::size_t position) {
  const Step& spec = std::get<ParallelAction>(step.spec.action).steps[position];
  StepRecord member = new_step(step.run, spec, step.row.visit);
  // Inside `for_each`, members carry the item's index too: "test[2]".
  member.name += step.row.name.substr(step.spec.name.size());
  member.scope = step.row.is_item ? step.row.key : step.row.scope;
  member.unmet_needs = spec.needs.size();
  member.phase = spec.needs.empty() ? Phase::kReady : Phase::kBlocked;
  return member;
}

void unblock_dependents(Transaction& tx, const ActiveStep& group, const ActiveStep& ended) {
  // Only a group that keeps going after a failure would otherwise start them.
  const bool let_down = std::get<ParallelAction>(group.spec.action).keep_going && group.row.error &&
                        (has_failed_hard(ended) || !ended.row.started_at);
  for (const std::size_t position : ended.spec.needed_by) {
    StepRecord& dependent = tx.step(group.row.member(position));
    if (dependent.phase != Phase::kBlocked) continue;
    if (let_down) {
      end_step(tx, active_step(tx, dependent.key), Phase::kSkipped);
      continue;
    }
    dependent.unmet_needs -= 1;
    if (dependent.unmet_needs == 0) dependent.phase = Phase::kReady;
    tx.save(dependent);
  }
}

}  // namespace flow

#include "daemon/engine/steps/needs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/engine/failure.hpp"
#include "daemon/engine/runs/abandon.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/steps/child.hpp"
#include "daemon/engine/steps/environment.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/bytes.hpp"

namespace flow {
namespace {

const std::string& needed_flow(const Step& spec) { return std::get<ChildAction>(spec.action).file; }

const std::vector<Step>& fellow_needs(const Step& spec) {
  return std::get<ParallelAction>(spec.group->action).steps;
}

std::size_t count_linked_needs(const Step& spec, std::vector<std::size_t> Step::* links) {
  std::set<std::size_t> reached;
  for (std::vector<std::size_t> pending = spec.*links; !pending.empty();) {
    const std::size_t position = pending.back();
    pending.pop_back();
    if (reached.insert(position).second) pending.append_range(fellow_needs(spec)[position].*links);
  }
  return reached.size();
}

/// A needed run's own needs were met before it started. False where this is no such run.
bool take_need_from_parent(Transaction& tx, const ActiveStep& step) {
  if (!is_set(step.run.parent)) return false;
  const ActiveStep outer = active_step(tx, step.run.parent_step);
  if (!outer.spec.is_need) return false;
  const auto same =
      std::ranges::find(fellow_needs(outer.spec), needed_flow(step.spec), needed_flow);
  if (same == fellow_needs(outer.spec).end()) return false;
  const StepRecord& met = tx.step(tx.step(outer.row.parent).member(same->position));
  if (met.phase == Phase::kSucceeded) succeed_with_foreign_output(tx, step, met.output);
  if (met.phase == Phase::kSkipped) end_step(tx, step, Phase::kSkipped);
  return has_ended(step.row.phase);
}

/// Stands for the flow, its input and its variables.
Blob identify_need(Transaction& tx, const ActiveStep& step) {
  RunScope scope(tx, step.run, &step.row);
  const Data& written = std::get<ChildAction>(step.spec.action).input;
  const JsonText input = written ? render_data(*written, scope) : JsonText();
  std::string text = tx.context(step.run).source.path + needed_flow(step.spec);
  text.append(1, '\0').append(input.text());
  for (const std::string& entry : environment_for_child(tx, step))
    text.append(1, '\0').append(entry);
  tx.spend_on(input);
  return {tx.vault.fingerprint(text)};
}

/// Null where the step must start one.
const RunRecord* run_meeting_need(Transaction& tx, const ActiveStep& step, const Blob& what) {
  const auto key = store::find_needed_run(tx.db, step.row.root, what);
  if (!key) return nullptr;
  for (const RunRecord* run = &step.run; is_set(run->parent); run = &tx.run(run->parent)) {
    if (run->key == *key) return nullptr;  // It would wait for itself.
  }
  // After a failure it runs again, or no later attempt of a `flow` step could succeed.
  const RunRecord& run = tx.run(*key);
  return run.outcome.value_or(RunStatus::kSucceeded) == RunStatus::kSucceeded ? &run : nullptr;
}

void follow_shared_child(Transaction& tx, const ActiveStep& step, const RunRecord& child) {
  if (child.status == RunStatus::kSucceeded) {
    succeed_with_foreign_output(tx, step, store::get_small_run_data(tx.db, child.key).output);
  } else if (child.status == RunStatus::kFailed) {
    fail_step(tx, step, failure::kChildRunFailed,
              fmt::format("The needed run {} of '{}' failed: {}", child.id.text, child.flow_name,
                          child.error.message));
  } else if (child.status == RunStatus::kCancelled) {
    // It went with the step that started it, and this one still needs it.
    step.row.child_id.reset();
    continue_step(tx, step);
  } else {
    enter_phase(tx, step, phase_awaiting(child));
  }
}

}  // namespace

void begin_need(Transaction& tx, const ActiveStep& step) {
  if (take_need_from_parent(tx, step)) return;
  const Blob what = identify_need(tx, step);
  const RunRecord* shared = is_set(step.row.attempt) ? nullptr : run_meeting_need(tx, step, what);
  if (shared != nullptr) {
    step.row.child = shared->key;
    step.row.child_id = shared->id;
    follow_shared_child(tx, step, *shared);
  } else {
    begin_action(tx, step, std::get<ChildAction>(step.spec.action));
  }
  store::add_needed_run(tx.db, step.row, what);
}

void shared_child_changed(Transaction& tx, const RunRecord& child) {
  if (tx.step(child.parent_step).kind != kNeedKind) return;
  for (const StepKey key : store::steps_needing(tx.db, child.key)) {
    if (key == child.parent_step || has_ended(tx.step(key).phase)) continue;
    if (is_abandoned(tx, tx.run(tx.step(key).run))) continue;
    follow_shared_child(tx, active_step(tx, key), child);
  }
}

bool is_needed_alone(const Step& spec) {
  return spec.is_need &&
         count_linked_needs(spec, &Step::needs) + count_linked_needs(spec, &Step::needed_by) + 1 ==
             fellow_needs(spec).size();
}

}  // namespace flow

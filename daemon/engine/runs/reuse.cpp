#include "daemon/engine/runs/reuse.hpp"

#include <fmt/format.h>

#include <set>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/suggest.hpp"

namespace flow {
namespace {

/// Stands for the items that a step ran for, so a result is never taken for another item.
Blob digest_of_items(Transaction& tx, const StepRecord& step) {
  std::string items;
  for (const StepRecord* level : levels_of(tx, step)) {
    if (level->is_item) items += dump_json(reveal(tx.vault, level->item)) + '\n';
  }
  return {digest(items)};
}

void add_with_members(const Step& step, std::set<std::string>& names) {
  names.insert(step.name);
  if (const auto* group = std::get_if<ParallelAction>(&step.action)) {
    for (const Step& member : group->steps) add_with_members(member, names);
  }
}

void add_dependents(const Step& step, std::set<std::string>& names) {
  const std::vector<Step>& siblings = std::get<ParallelAction>(step.group->action).steps;
  std::vector<std::size_t> pending = step.needed_by;
  while (!pending.empty()) {
    const Step& next = siblings[pending.back()];
    pending.pop_back();
    if (names.contains(next.name)) continue;
    add_with_members(next, names);
    pending.insert(pending.end(), next.needed_by.begin(), next.needed_by.end());
  }
}

const Step& step_named(const Flow& definition, const std::string& name) {
  const auto found = definition.steps_by_name.find(name);
  if (found != definition.steps_by_name.end()) return *found->second;
  std::vector<std::string> names;
  names.reserve(definition.all_steps.size());
  for (const Step* step : definition.all_steps) names.push_back(step->name);
  const auto near = closest_match(name, names);
  throw invalid(fmt::format(
      "The flow '{}' has no step '{}'. {}", definition.name, name,
      near ? fmt::format("Did you mean '{}'?", *near) : "`flowctl show` lists the steps of a run"));
}

/// A step and all that comes after it.
std::set<std::string> names_from(const Flow& definition, const std::string& first) {
  const Step* step = &step_named(definition, first);
  std::set<std::string> names;
  if (step->in_finally) return names;
  add_with_members(*step, names);
  for (; step->group != nullptr; step = step->group) add_dependents(*step, names);
  for (std::size_t later = step->position + 1; later < definition.steps.size(); ++later) {
    add_with_members(definition.steps[later], names);
  }
  return names;
}

std::vector<ReusableStep> results_of(Transaction& tx, const RunRecord& run) {
  const Flow& definition = tx.definition(run.version);
  std::vector<ReusableStep> results;
  for (const StepKey key : store::steps_of(tx.db, run.key)) {
    const StepRecord& step = tx.step(key);
    const Step& spec = *definition.all_steps.at(step.node);
    const bool succeeded = step.phase == Phase::kSucceeded;
    // A group is not reused whole, but member by member.
    if (spec.in_finally || step.members > 0 || step.left_processes) continue;
    if (!succeeded && !step.child_id) continue;
    results.push_back({step.name, step.visit, spec.name, digest_of_items(tx, step), step.next_step,
                       step.finishes_run, step.output, succeeded ? std::nullopt : step.child_id});
  }
  // Where that run was a retry too, it may have ended before it came to all that it was offered.
  std::ranges::move(store::reusable_steps(tx.db, run.key), std::back_inserter(results));
  return results;
}

}  // namespace

void offer_successes(Transaction& tx, const RunRecord& run, const Predecessor& predecessor) {
  const Flow& definition = tx.definition(run.version);
  const std::set<std::string> again =
      predecessor.from ? names_from(definition, *predecessor.from) : std::set<std::string>();
  for (const ReusableStep& result : results_of(tx, predecessor.run)) {
    const bool leads_nowhere =
        !result.next_step.empty() && !definition.steps_by_name.contains(result.next_step);
    if (!again.contains(result.step_name) && !leads_nowhere) {
      store::insert_reusable(tx.db, run.key, result);
    }
  }
}

std::optional<ReusableStep> take_earlier_result(Transaction& tx, const ActiveStep& step) {
  if (!step.run.retry_of || step.spec.in_finally) return std::nullopt;
  auto earlier = store::take_reusable(tx.db, step.row);
  if (!earlier || earlier->item_digest != digest_of_items(tx, step.row)) return std::nullopt;
  return earlier;
}

}  // namespace flow

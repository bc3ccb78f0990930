
#include <fmt/format.h>

#include <algorithm>

#include "daemon/engine/steps/group.hpp"
#include "shared/base/error.hpp"

namespace flow {
namespace {

struct FanOut {
  std::size_t steps = 1;
  std::size_t children_at_once = 0;

  void repeat(const Step& for_each, std::size_t items) {
    steps *= items;
    children_at_once *= std::min(items, static_cast<std::size_t>(items_at_once(for_each)));
  }
};

/// Of one pass through the step's action. A `for_each` inside it is checked when its list is known.
FanOut fan_out_of_action(const Step& spec) {
  FanOut total{.children_at_once = std::holds_alternative<ChildAction>(spec.action) ? 1U : 0U};
  if (const auto* group = std::get_if<ParallelAction>(&spec.action)) {
    for (const Step& member : group->steps) {
      const FanOut inner = member.for_each ? FanOut{} : fan_out_of_action(member);
      total.steps += inner.steps;
      const bool starts_at_once = member.needs.empty() && group->max_parallel == 0;
      if (starts_at_once) total.children_at_once += inner.children_at_once;
    }
  }
  if (spec.condition) total.children_at_once = 0;  // Each waits for a worker to ask its `if`.
  return total;
}

}  // namespace

void check_fan_out(Transaction& tx, const ActiveStep& group, std::size_t members) {
  FanOut size = fan_out_of_action(group.spec);
  if (group.is_for_each()) size.repeat(group.spec, members);
  for (const StepRecord* level : levels_of(tx, group.row)) {
    if (!level->is_item) continue;
    size.repeat(*group.flow.all_steps[level->node],
                static_cast<std::size_t>(tx.step(level->parent).members));
  }
  if (size.steps > Streak::kMaxMembers) {
    throw invalid(
        fmt::format("Step '{}' multiplies to {} steps, with those in it and the lists around it, "
                    "and the limit is {}: give each item of `for_each` a batch of the work",
                    group.spec.name, size.steps, Streak::kMaxMembers));
  }
  if (size.children_at_once > Streak::kMaxChildRuns) {
    throw invalid(
        fmt::format("More than {} child runs would start at once: limit them with `max_parallel` "
                    "on step '{}'",
                    Streak::kMaxChildRuns, group.spec.name));
  }
  tx.streak.members += members;
  if (tx.streak.members > Streak::kMaxMembers) {
    throw invalid(
        fmt::format("More than {} steps would start with no command or wait between them: give "
                    "each item of `for_each` a batch of the work",
                    Streak::kMaxMembers));
  }
}

}  // namespace flow

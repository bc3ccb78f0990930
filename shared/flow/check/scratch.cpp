#include <fmt/format.h>

#include <algorithm>

#include "shared/flow/read/draft.hpp"

namespace flow {
namespace {

bool names_scratch(std::string_view text) { return text.contains("FLOW_SANDBOX_DIR"); }

/// For a Flow or a Step.
template <typename Owner>
bool settings_name_scratch(const Owner& owner) {
  return names_scratch(owner.cwd.value_or("")) ||
         std::ranges::any_of(owner.env,
                             [](const auto& entry) { return names_scratch(entry.second); });
}

bool uses_scratch(const Flow& flow, const Step& step) {
  if (names_scratch(step.condition.value_or(""))) return true;
  const auto* run = std::get_if<RunAction>(&step.action);
  if (run == nullptr) return false;
  for (const Step* level = &step; level != nullptr; level = level->group) {
    if (settings_name_scratch(*level)) return true;
  }
  return settings_name_scratch(flow) || names_scratch(run->script) ||
         std::ranges::any_of(run->arguments, names_scratch);
}

bool may_release_sandbox(const Step& step) {
  if (const auto* run = std::get_if<RunAction>(&step.action))
    return run->script.contains("flowctl step pause");
  return std::holds_alternative<ApprovalAction>(step.action) ||
         std::holds_alternative<PauseAction>(step.action);
}

}  // namespace

void check_scratch_across_waits(FlowDraft& draft) {
  const Step* before = nullptr;
  const Step* wait = nullptr;
  for (const Step* step : draft.flow.all_steps) {
    if (uses_scratch(draft.flow, *step)) {
      if (wait != nullptr) {
        draft.flow.scratch_notice = fmt::format(
            "The steps '{}' and '{}' both use $FLOW_SANDBOX_DIR, which is emptied while '{}' "
            "waits. Files that must last belong in $FLOW_STATE_DIR",
            before->name, step->name, wait->name);
        return;
      }
      before = step;
    }
    if (before != nullptr && wait == nullptr && may_release_sandbox(*step)) wait = step;
  }
}

}  // namespace flow

#include "cli/render/step_title.hpp"

#include <fmt/format.h>

#include "shared/base/split.hpp"
#include "shared/flow/definition.hpp"

namespace flow {

std::string step_title(std::string_view label, std::string_view item) {
  std::string title;
  for (std::string_view outer; !label.empty();) {
    const std::string_view name = take_until(label, '/');
    const bool repeats = !outer.empty() && name.substr(0, name.find('[')) == outer;
    if (!repeats && !title.empty()) title += '/';
    title += name.substr(repeats ? outer.size() : 0);
    outer = name;
  }
  return item.empty() ? title : fmt::format("{} ({})", title, item);
}

bool is_met_need(const StepView& step) {
  return step.kind == "need" && step.attempts.empty() && step.started_at && !step.error;
}

bool is_needs_group(const StepView& step) {
  return step.kind == "parallel" && step.name == kNeedsStep;
}

}  // namespace flow

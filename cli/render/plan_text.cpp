#include "cli/render/plan_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "cli/render/terminal.hpp"
#include "cli/render/text.hpp"
#include "shared/base/split.hpp"
#include "shared/protocol/plan.hpp"

namespace flow {
namespace {

std::string planned_retries(const PlannedStep& step) {
  if (!step.backoff) return step.attempts && step.kind == "run" ? "1 attempt" : "";
  return fmt::format("{} attempts, waiting {}", *step.attempts,
                     fmt::join(*step.backoff, ", then "));
}

std::string planned_command(const PlannedStep& step) {
  if (!step.arguments) return step.script.or_empty();
  return fmt::to_string(fmt::join(*step.arguments | std::views::transform(shell_quote), " "));
}

std::string render_planned_step(const PlannedStep& step, const Terminal& terminal) {
  const std::string indent(static_cast<std::size_t>(2 * step.depth), ' ');
  std::string text = indent + terminal.paint(printable(step.name), Colour::kBold);
  if (step.kind == "parallel") text += " (parallel)";
  text += step.in_finally ? " (finally)\n" : "\n";
  const auto add = [&](std::string_view label, const std::string& value) {
    const std::string lines = printable_lines(value);
    for (std::string_view rest = lines; !rest.empty(); label = "") {
      text += fmt::format("{}  {} {}\n", indent,
                          terminal.paint(fmt::format("{:8}", label), Colour::kDim),
                          take_until(rest, '\n'));
    }
  };
  add("needs", fmt::to_string(fmt::join(step.needs, ", ")));
  add(step.kind == "for_each" ? "for each" : "item", step.item.or_empty());
  add("if", step.condition.or_empty());
  add(step.kind == "need" ? "flow" : step.kind,
      step.kind == "approval" && !step.detail ? "(no message)" : step.detail.or_empty());
  add("input", step.input.or_empty());
  add("run", planned_command(step));
  add("shell", step.shell.or_empty());
  add("in", step.folder.or_empty());
  add("pool", step.pool.or_empty());
  add("deadline", step.kind == "run" ? step.timeout.value_or("none") : step.timeout.or_empty());
  add("retry", planned_retries(step));
  return text;
}

std::string planned_admission(const RunPlan& plan) {
  if (plan.admission == "admitted")
    return fmt::format("'{}' would be allowed to start now.", plan.flow);
  const char* verdict = plan.admission == "waits"   ? "would wait"
                        : plan.admission == "joins" ? "would start no run"
                                                    : "would be refused now";
  return fmt::format("'{}' {}. {}", plan.flow, verdict, plan.reason.c_str());
}

}  // namespace

std::string render_plan(const RunPlan& plan, const Terminal& terminal) {
  std::string text;
  for (const PlannedStep& step : plan.steps) text += render_planned_step(step, terminal);
  if (!plan.complete) text += "... and more steps than can be listed\n";
  return text + '\n' + terminal.fold(planned_admission(plan)) + '\n';
}

}  // namespace flow

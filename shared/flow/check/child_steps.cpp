#include "shared/flow/check/child_steps.hpp"

#include <fmt/format.h>

#include "shared/flow/keys.hpp"
#include "shared/flow/reference.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

/// The keys of a literal `input`, against those declared.
void check_child_input(SourceFile& source, const ChildStep& step, const Flow& child) {
  const SyntaxNode* given = step.node.find("input");
  if (!child.inputs || (given != nullptr && holds_reference(given->text))) return;
  std::set<std::string_view> names;
  if (given != nullptr) {
    given->for_each_member([&](const SyntaxNode& key, const SyntaxNode& /*value*/) {
      names.insert(key.text);
      if (child.inputs->contains(key.text)) return;
      source.report(key, fmt::format("{} declares no input '{}'; {}", child.name, excerpt(key.text),
                                     suggest_among(key.text, *child.inputs, "inputs")));
    });
  }
  for (const auto& [name, input] : *child.inputs) {
    if (!input.required || input.default_value || names.contains(name)) continue;
    const std::string remedy =
        step.is_need ? "declare it in each flow that needs this one, which passes it on"
                     : fmt::format("add input: {{{}: VALUE}}", name);
    source.report(*step.node.find("flow"),
                  fmt::format("{} requires the input '{}'; {}", child.name, name, remedy));
  }
}

void check_needed_flow(SourceFile& source, const SyntaxNode& at, const Flow& needed) {
  if (needed.run_limits.any()) {
    source.report(at, fmt::format("'{0}' has run limits, and a needed flow is a child run, which "
                                  "would skip them; move the limits, or use a step: - run: flowctl "
                                  "run {0} --wait-for-slot",
                                  needed.name));
  }
  const auto* last =
      needed.steps.empty() ? nullptr : std::get_if<RunAction>(&needed.steps.back().action);
  if (last != nullptr && last->ready) {
    source.report(at, fmt::format("the service of '{}' would end with that flow's run, before this "
                                  "one goes on; start it in this flow's own 'steps'",
                                  needed.name));
  }
}

}  // namespace

void check_child_step(SourceFile& source, const ChildStep& step, const FlowFile& file) {
  const SyntaxNode& at = *step.node.find("flow");
  const FlowPtr child = file.find(step.address.name);
  if (!child) return source.report(at, file.why_not_found(step.address.name));
  check_child_input(source, step, *child);
  if (step.is_need) check_needed_flow(source, at, *child);
}

}  // namespace flow

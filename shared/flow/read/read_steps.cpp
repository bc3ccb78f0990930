#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "shared/base/json.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/read/fields.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/flow/target.hpp"

namespace flow {
namespace {

RunAction read_run_action(const Field& field) {
  if (field.node().is_map()) {
    field.report_not("a command, or a list of arguments (put quotes around a command with ': ')");
    return {};
  }
  if (!field.node().is_list()) return {.script = field.shell_text().value_or("")};
  RunAction run;
  for (const Field& argument : field.list()) {
    run.arguments.push_back(argument.template_text().value_or("?"));
  }
  if (run.arguments.empty() || run.arguments.front().empty()) {
    field.report("'run' names no program; write one first, as in [make, test]");
  }
  return run;
}

ChildAction read_child_action(const Field& target, const Field& input) {
  ChildAction child;
  if (names_flow_file(target.node().text) && !holds_reference(target.node().text)) {
    child.file = target.text().value_or("");
  } else if (auto named = FlowVersion::parse(target.name().value_or(""))) {
    child.name = std::move(named->name);
    child.version = named->version;
  } else {
    target.report_not("NAME, NAME@VERSION with a version from 1, or a file such as ./child.yaml");
  }
  if (input.is_whole_reference() || input.mapping()) child.input = input.template_data();
  return child;
}

ApprovalAction read_approval_action(const Field& field) {
  const bool given = field.mapping(kApprovalKeys);
  return {.message = given ? field["message"].template_text().value_or("") : "",
          .timeout = field["timeout_seconds"].duration().value_or(Duration())};
}

PauseAction read_pause_action(const Field& field) {
  if ((field.mapping(kPauseKeys) || !field.filled()) && !field["signal"]) {
    field.report("'pause' needs the name of a signal, as in pause: {signal: job.done}");
  }
  return {.signal = field["signal"].name().value_or(""),
          .correlation = field["correlation"].template_text(),
          .timeout = field["timeout_seconds"].duration().value_or(Duration())};
}

/// A misspelt key is most likely the missing one, and has been reported.
void check_one_action(const Field& field) {
  std::vector<std::string_view> given;
  bool misspelt = false;
  field.node().for_each_member([&](const SyntaxNode& key, const SyntaxNode& /*value*/) {
    if (std::ranges::find(kActionKeys, key.text) != kActionKeys.end()) given.push_back(key.text);
    misspelt = misspelt || std::ranges::find(kStepKeys, key.text) == kStepKeys.end();
  });
  if (given.empty() && !misspelt) {
    field.report(
        fmt::format("this step does nothing; give it one of {}", fmt::join(kActionKeys, ", ")));
  } else if (given.size() > 1) {
    field.draft().source.report(
        *field.node().find_key(given[1]),
        fmt::format("a step does one thing, and this has {}; start another step with '- '",
                    fmt::join(given, " and ")));
  }
}

void refuse_stray_key(const Field& step, std::string_view key, std::string_view company) {
  if (const SyntaxNode* written = step.node().find_key(key)) {
    step.draft().source.report(*written,
                               fmt::format("'{}' goes with {}; remove it here", key, company));
  }
}

void read_step_action(const Field& field, Step& step) {
  check_one_action(field);
  if (!field["flow"])
    refuse_stray_key(field, "input", "a 'flow' step (a command takes env or stdin)");
  if (field["run"]) step.action = read_run_action(field["run"]);
  if (field["flow"]) step.action = read_child_action(field["flow"], field["input"]);
  if (field["approval"]) step.action = read_approval_action(field["approval"]);
  if (field["pause"]) step.action = read_pause_action(field["pause"]);
  if (const auto length = field["sleep_seconds"].duration()) step.action = SleepAction{*length};
  if (field["parallel"]) step.action = ParallelAction{.steps = read_steps(field["parallel"])};
}

void read_step_fan_out(const Field& field, Step& step, std::size_t index) {
  const Field items =
      field["for_each"].at_site({.kind = ReferenceSite::Kind::kItemList, .step = index});
  auto* const group = std::get_if<ParallelAction>(&step.action);
  if (!items && group == nullptr) {
    refuse_stray_key(field, "max_parallel", "'parallel' or 'for_each'");
    refuse_stray_key(field, "fail_fast", "'parallel' or 'for_each'");
    return;
  }
  const std::int64_t max_parallel = field["max_parallel"].integer(1).value_or(0);
  const bool fail_fast = field["fail_fast"].boolean().value_or(false);
  if (group != nullptr) {
    group->max_parallel = max_parallel;
    group->fail_fast = fail_fast;
  }
  if (!items) return;
  if (!items.node().is_list() && !items.is_whole_reference()) {
    items.report_not("a list, or one reference to a list such as \"${{ input.regions }}\"");
  } else if (items.node().children.size() > kMaxForEachItems) {
    items.report(
        fmt::format("'for_each' has more than the limit of {} items; let each item stand "
                    "for a batch",
                    kMaxForEachItems));
  }
  step.for_each = {
      .items = items.template_data(), .max_parallel = max_parallel, .fail_fast = fail_fast};
}

Data read_step_stdin(const Field& field) {
  if (!field.filled() || !field.node().is_unquoted()) return field.template_data();
  return std::make_shared<const Json>(field.template_text().value_or(""));
}

void read_step_settings(const Field& field, Step& step) {
  step.condition = field["if"].shell_text();
  step.continue_on_error = field["continue_on_error"].boolean().value_or(false);
  step.env = read_variables(field["env"]);
  step.cwd = field["cwd"].template_text();
  step.shell = field["shell"].name();
  step.keep_processes = field["keep_processes"].boolean();
  step.stdin_data = read_step_stdin(field["stdin"]);
  const Field timeout = field["timeout_seconds"];
  const bool in_sandbox = field["run"] || field["parallel"];
  step.timeout = in_sandbox ? read_attempt_timeout(timeout) : timeout.duration();
  step.retry = read_retry(field["retry"]);
  step.executor = read_executor(field["executor"]);
  step.resources = read_resources(field["resources"]);
}

std::vector<const SyntaxNode*> read_step_names(const Field& field) {
  std::vector<const SyntaxNode*> names;
  for (const Field& item : field.one_or_list()) {
    if (item.name()) names.push_back(&item.node());
  }
  return names;
}

Step read_step(const Field& item) {
  FlowDraft& draft = item.draft();
  const std::size_t index = draft.origins.size();
  if (index == kMaxSteps) {
    draft.source.abandon(item.node().offset,
                         fmt::format("the flow has more than the limit of {} steps; use for_each "
                                     "or child flows",
                                     kMaxSteps));
  }
  const Field field = item.at_site({.kind = ReferenceSite::Kind::kStep, .step = index});
  draft.origins.push_back({.node = &item.node(),
                           .needs = read_step_names(field["needs"]),
                           .next = read_step_names(field["next"])});
  Step step;
  if (!item.node().is_map()) {
    item.report("a step is a mapping; write - run: COMMAND");
  } else if (field.mapping(kStepKeys)) {
    step.name = field["name"].name().value_or("");
    if (step.name.find_first_of("[]") != std::string::npos) {
      field["name"].report("[ and ] mark the items of for_each; leave them out of a step's name");
    }
    read_step_settings(field, step);
    read_step_action(field, step);
    read_step_fan_out(field, step, index);
  }
  return step;
}

}  // namespace

std::vector<Step> read_steps(const Field& field) {
  const std::vector<Field> items = field.list();
  if (items.empty() && (field.node().is_list() || field.node().is_null())) {
    field.report_not("a list of one step or more, such as - run: make");
  }
  std::vector<Step> steps;
  steps.reserve(std::min(items.size(), kMaxSteps));
  for (const Field& item : items) steps.push_back(read_step(item));
  return steps;
}

}  // namespace flow

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/names.hpp"
#include "shared/flow/read/fields.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/os/glob.hpp"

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
  const SyntaxNode* listed = target.draft().listed;
  if (listed != nullptr && listed->find(target.node().text) != nullptr) {
    child.file = '#' + target.node().text;
  } else if (names_flow_file(target.node().text) && !holds_reference(target.node().text)) {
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
          .inputs = read_inputs(field["inputs"]),
          .timeout = field["timeout_seconds"].duration().value_or(Duration())};
}

PauseAction read_pause_action(const Field& field) {
  if ((field.mapping(kPauseKeys) || !field.filled()) && !field["signal"]) {
    field.report("'pause' needs the name of a signal, as in pause: {signal: job.done}");
  }
  return {.signal = field["signal"].name().value_or(""),
          .correlation = field["correlation"].template_text(),
          .inputs = read_inputs(field["inputs"]),
          .timeout = field["timeout_seconds"].duration().value_or(Duration())};
}

/// A misspelt key is most likely the missing one, and has been reported.
void check_one_action(const Field& field) {
  std::vector<std::string_view> given;
  bool misspelt = false;
  field.node().for_each_member([&](const SyntaxNode& key, const SyntaxNode& /*value*/) {
    if (std::ranges::contains(kActionKeys, key.text)) given.push_back(key.text);
    misspelt = misspelt || !std::ranges::contains(kStepKeys, key.text);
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

void refuse_stray_keys(const Field& step) {
  step.node().for_each_member([&](const SyntaxNode& key, const SyntaxNode& /*value*/) {
    const KeyList company = company_of_step_key(key.text);
    const auto given = [&](std::string_view other) { return bool(step[other]); };
    if (company.empty() || std::ranges::any_of(company, given)) return;
    step.draft().source.report(
        key,
        fmt::format("'{}' goes with '{}'; remove it here{}", key.text, fmt::join(company, "' or '"),
                    key.text == "input" ? " (a command takes env or stdin)" : ""));
  });
}

RunAction read_service_action(const Field& step) {
  for (const char* key : {"pool", "interactive", "keep_processes"}) {
    if (step[key]) step[key].report(fmt::format("'{}' does not go with 'service'; remove it", key));
  }
  const Field field = step["service"];
  const bool given = field.mapping(kServiceKeys);
  if ((given || !field.filled()) && !(field["run"] && field["ready"])) {
    field.report("'service' needs a command and a test, as in {run: ./server, ready: ./ping}");
  }
  RunAction server = field["run"] ? read_run_action(field["run"]) : RunAction();
  server.ready = field["ready"].shell_text().value_or("");
  return server;
}

std::vector<std::string> read_globs(const Field& field) {
  std::vector<std::string> globs;
  for (const Field& item : field.one_or_list()) {
    const auto text = item.template_text();
    if (!text) continue;
    try {
      // A reference has braces of its own, and is checked when its value is known.
      if (!holds_reference(*text)) std::ignore = Glob(*text);
    } catch (const Error& error) {
      item.report(excerpt(error.what(), 400));
    }
    if (globs.empty() && text->starts_with('!')) {
      item.report("a ! excludes from the globs before it; put one first, such as \"**\"");
    }
    globs.push_back(*text);
  }
  const bool is_empty = field && !field.filled();
  if (is_empty || (field && field.node().is_list() && field.node().children.empty())) {
    field.report_not("a glob or a list of them, as in [\"src/**/*.c\"]");
  }
  if (globs.size() > kMaxGlobs) {
    field.report(fmt::format("this has more than the limit of {} globs; use *", kMaxGlobs));
  }
  return globs;
}

void read_step_action(const Field& field, Step& step) {
  check_one_action(field);
  refuse_stray_keys(field);
  if (field["service"]) step.action = read_service_action(field);
  if (field["run"]) step.action = read_run_action(field["run"]);
  if (field["flow"]) step.action = read_child_action(field["flow"], field["input"]);
  if (field["approval"]) step.action = read_approval_action(field["approval"]);
  if (field["pause"]) step.action = read_pause_action(field["pause"]);
  if (const auto length = field["sleep_seconds"].duration()) step.action = SleepAction{*length};
  if (field["parallel"]) step.action = ParallelAction{.steps = read_steps(field["parallel"], true)};
}

Data read_step_stdin(const Field& field) {
  if (!field.filled() || !field.node().is_unquoted()) return field.template_data();
  return std::make_shared<const Json>(field.template_text().value_or(""));
}

void read_step_settings(const Field& field, Step& step) {
  step.condition = field["if"].shell_text();
  step.continue_on_error = field["continue_on_error"].boolean().value_or(false);
  step.sources = read_globs(field["sources"]);
  step.generates = read_globs(field["generates"]);
  step.env = read_variables(field["env"]);
  step.cwd = field["cwd"].template_text();
  step.shell = field["shell"].name();
  step.keep_processes = field["keep_processes"].boolean();
  step.interactive = field["interactive"].boolean();
  step.pool = field["pool"].name();
  if (step.pool && !is_pool_name(*step.pool)) field["pool"].report(not_a_pool_name(*step.pool));
  step.stdin_data = read_step_stdin(field["stdin"]);
  const Field timeout = field["timeout_seconds"];
  const bool in_sandbox = field["run"] || field["service"] || field["parallel"];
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

Step read_step(const Field& item, bool in_group) {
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
  } else if (field.mapping(kStepKeys, in_group)) {
    step.name = field["name"].name().value_or("");
    if (step.name.find_first_of("[]") != std::string::npos) {
      field["name"].report("[ and ] mark the items of for_each; leave them out of a step's name");
    }
    read_step_settings(field, step);
    read_step_action(field, step);
    read_fan_out(field, step, index);
  }
  return step;
}

}  // namespace

std::vector<Step> read_steps(const Field& field, bool in_group) {
  const std::vector<Field> items = field.list();
  if (items.empty() && (field.node().is_list() || field.node().is_null())) {
    field.report_not("a list of one step or more, such as - run: make");
  }
  std::vector<Step> steps;
  steps.reserve(std::min(items.size(), kMaxSteps));
  for (const Field& item : items) steps.push_back(read_step(item, in_group));
  return steps;
}

}  // namespace flow

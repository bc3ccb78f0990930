#include "daemon/engine/steps/command.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "daemon/engine/runs/host.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/steps/environment.hpp"
#include "daemon/engine/steps/service.hpp"
#include "daemon/engine/steps/sources.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/supervisor/mask_lines.hpp"

namespace flow {
namespace {

constexpr Duration kDefaultStepTimeout = std::chrono::minutes(15);
constexpr Duration kDefaultWaitUntilReady = std::chrono::seconds(60);

void set_interpreter(AttemptSpec& spec, const std::string& shell) {
  spec.arguments = absl::StrSplit(shell, ' ', absl::SkipEmpty());
  if (spec.arguments.empty()) throw invalid("`shell` is empty: name a program");
  const std::string program = spec.arguments[0].substr(spec.arguments[0].rfind('/') + 1);
  const bool has_pipefail = program == "bash" || program == "zsh";
  const bool is_posix = has_pipefail || program == "sh" || program == "dash";
  // GitHub Actions marks the place of the script's file so.
  if (spec.arguments.size() > 1 && spec.arguments.back() == "{0}") {
    spec.arguments.pop_back();
    spec.script_in_file = true;
    return;
  }
  // To node, perl and ruby, -c means "check the syntax and run nothing".
  spec.script_in_file = !is_posix;
  if (spec.arguments.size() > 1 || !is_posix) return;
  spec.arguments.emplace_back(has_pipefail ? "-eo" : "-e");
  if (has_pipefail) spec.arguments.emplace_back("pipefail");
}

std::vector<std::string> render_arguments(const std::vector<std::string>& written, Scope& scope) {
  const JsonText only = written.size() == 1 ? render_data(written.front(), scope) : JsonText();
  std::vector<std::string> arguments;
  if (!only.is_array()) arguments = render_texts(written, scope);
  for (const JsonText& element : only.is_array() ? only.elements() : std::vector<JsonText>()) {
    arguments.push_back(element.as_text());
  }
  if (std::ranges::any_of(arguments, [](const std::string& text) { return text.contains('\0'); })) {
    throw invalid("An argument holds a NUL byte, which no command can take: use `stdin`");
  }
  if (arguments.empty()) throw invalid("`run` is an empty list: it needs a program");
  return arguments;
}

bool waits_until_ready(const ActiveStep& step) {
  return ready_test_of(step.spec) != nullptr && !step.row.is_server() && !step.awaits_condition();
}

void set_program(Transaction& tx, const ActiveStep& step, AttemptSpec& spec) {
  if (step.awaits_condition()) {
    spec.arguments = {"bash", "-eu"};
    spec.script = step.spec.condition;
    return;
  }
  const auto& action = std::get<RunAction>(step.spec.action);
  const Caller& caller = tx.context(step.run).caller;
  RunScope scope(tx, step.run, &step.row);
  if (!caller.command.empty()) {
    spec.arguments = caller.command;
  } else if (!action.arguments.empty()) {
    spec.arguments = render_arguments(action.arguments, scope);
  } else {
    set_interpreter(spec, inherited(step.spec, &Step::shell, step.flow.shell.value_or("bash")));
    spec.script = action.script;
  }
  spec.interactive = inherited(step.spec, &Step::interactive, false);
  spec.keep_processes = inherited(step.spec, &Step::keep_processes, false);
  for (const StepRecord* level : levels_of(tx, step.row)) {
    const Data& stdin_data = step.flow.all_steps[level->node]->stdin_data;
    if (!stdin_data) continue;
    RunScope own_scope(tx, step.run, level);
    spec.stdin_text = stdin_data->is_string()
                          ? render_text(stdin_data->get_ref<const std::string&>(), own_scope)
                          : render_data(*stdin_data, own_scope).as_text();
    break;
  }
}

bool is_in_clean_up(Transaction& tx, const RunRecord& run) {
  return run.stage == Stage::kFinally ||
         (is_set(run.parent) && is_in_clean_up(tx, tx.run(run.parent)));
}

Resources resources_of(const ActiveStep& step) {
  const auto setting = [&](auto member) {
    return inherited(
        step.spec, [&](const Step& level) { return level.resources.*member; },
        step.flow.resources.*member);
  };
  return {setting(&Resources::cpus), setting(&Resources::memory), setting(&Resources::gpus),
          setting(&Resources::partition), setting(&Resources::account)};
}

}  // namespace

Deadline deadline_of(const ActiveStep& step) {
  if (step.row.is_server()) return {};
  if (waits_until_ready(step)) {
    return {step.spec.timeout.value_or(kDefaultWaitUntilReady),
            "the wait for `ready`; set timeout_seconds on the step"};
  }
  if (const Step* level = stating(step.spec, [](const Step& s) { return s.timeout.has_value(); })) {
    return {level->timeout.value_or(Duration{}),
            fmt::format("timeout_seconds of step '{}'", level->name)};
  }
  if (step.flow.step_timeout) return {*step.flow.step_timeout, "the flow's step_timeout_seconds"};
  return {kDefaultStepTimeout,
          "the default; set timeout_seconds on the step or step_timeout_seconds on the flow"};
}

ExecutorKind executor_of(const ActiveStep& step) {
  if (step.awaits_condition()) return ExecutorKind::kLocal;
  return inherited(step.spec, &Step::executor, step.flow.executor.value_or(step.run.executor));
}

AttemptSpec describe_command(Transaction& tx, const ActiveStep& step, std::int64_t attempt_number) {
  const RunContext& context = tx.context(step.run);
  AttemptSpec spec;
  spec.sandbox = step.run.sandbox();
  spec.executor = executor_of(step);
  spec.host = host_of(tx, step);
  spec.alone = !is_set(step.row.parent) && !step.run.concurrent;
  spec.is_condition = step.awaits_condition();
  spec.is_clean_up = step.row.is_server() || is_in_clean_up(tx, step.run);
  spec.resources = resources_of(step);
  set_program(tx, step, spec);
  spec.script_arguments = context.options.arguments;
  if (waits_until_ready(step)) describe_wait_until_ready(*ready_test_of(step.spec), spec);
  describe_sources(tx, step, spec);
  spec.directory = directory_of(tx, step.run, &step.row);
  const std::string_view script = spec.script ? std::string_view(*spec.script) : std::string_view();
  spec.environment = StepEnvironment(tx, step.run, &step.row, spec.directory, script)
                         .for_command(spec, attempt_number);
  spec.umask = context.caller.umask;
  spec.open_files = context.caller.open_files;
  spec.input_json = context.input.shared_text();
  spec.secrets = context.secret_values();
  if (std::ranges::contains(spec.environment, "GITHUB_ACTIONS=true")) {
    spec.mask_line_key = tx.vault.mask_line_keys().sealing_key();
  }
  spec.timeout = deadline_of(step).length;
  spec.sandbox_remaining = step.run.sandbox_ends.value_or(tx.now.instant) - tx.now.instant;
  spec.max_log_bytes = step.flow.max_log_bytes;
  spec.kill_grace = step.flow.kill_grace;
  return spec;
}

}  // namespace flow

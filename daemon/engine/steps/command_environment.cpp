#include "daemon/engine/steps/command_environment.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

/// Linux's MAX_ARG_STRLEN, for the name, the '=', the value and a NUL.
constexpr std::size_t kMaxVariableBytes = std::size_t{128} << 10;

/// A caller that is itself a step has these, and they would mislead a step that is not given them.
constexpr std::array<std::string_view, 7> kNeverInherited{
    "FLOW_ITEM",   "FLOW_STATUS",    "FLOW_SANDBOX_DIR", "FLOW_INPUT",
    "FLOW_OUTPUT", "FLOW_DIRECTIVE", "FLOW_ATTEMPT_ID"};

bool fits_in_variable(std::string_view name, std::string_view value) {
  return name.size() + value.size() + 2 <= kMaxVariableBytes &&
         value.find('\0') == std::string_view::npos;
}

/// The variables that a step is given on top of its caller's. No value means "leave it unset".
class Overlay {
 public:
  explicit Overlay(std::string_view script = {}) : script_(script) {
    for (const std::string_view name : kNeverInherited) values_.emplace(name, std::nullopt);
  }

  void set(const std::string& name, std::string value) {
    if (!fits_in_variable(name, value)) {
      throw invalid(
          fmt::format("${} cannot be set: Linux allows a variable 128 KiB and no NUL byte, and it "
                      "has {} bytes. Read $FLOW_INPUT, or pass the value by `stdin`",
                      name, value.size()));
    }
    values_[name] = std::move(value);
  }

  /// For a variable that nobody asked for: one that cannot be set fails only a script that names
  /// it.
  void offer(const std::string& name, const Json& value) {
    const auto* text = value.get_ptr<const std::string*>();
    const std::string dumped = text != nullptr ? "" : json_as_text(value);
    const std::string& offered = text != nullptr ? *text : dumped;
    const bool named = script_.find(name) != std::string_view::npos;
    if (named || fits_in_variable(name, offered)) return set(name, offered);
    values_[name].reset();
  }

  void render(const Variables& env, RunScope scope) {
    for (const auto& [name, text] : env) set(name, render_text(text, scope));
  }

  [[nodiscard]] std::vector<std::string> over(const std::vector<std::string>& inherited) const {
    std::vector<std::string> entries;
    entries.reserve(inherited.size() + values_.size());
    for (const std::string_view entry : inherited) {
      if (!values_.contains(entry.substr(0, entry.find('=')))) entries.emplace_back(entry);
    }
    for (const auto& [name, value] : values_) {
      if (value) entries.push_back(name + '=' + *value);
    }
    return entries;
  }

 private:
  std::string_view script_;
  std::map<std::string, std::optional<std::string>, std::less<>> values_;
};

void offer_inputs(Overlay& overlay, const Flow& flow, const Json& input) {
  if (!flow.inputs) return;
  for (const auto& [name, declared] : *flow.inputs) {
    if (is_scalar_input(declared.type)) overlay.offer(input_variable(name), input.at(name));
  }
}

void render_step_env(Overlay& overlay, Transaction& tx, const ActiveStep& step) {
  const std::vector<const StepRecord*> levels = levels_of(tx, step.row);
  std::for_each(levels.rbegin(), levels.rend(), [&](const StepRecord* level) {
    overlay.render(step.flow.all_steps[level->node]->env, RunScope(tx, step.run, level));
  });
}

void set_own_variables(Overlay& overlay, Transaction& tx, const ActiveStep& step) {
  const RunContext& context = tx.context(step.run);
  const std::string& caller_directory = context.caller.directory;
  overlay.set("FLOW_RUN_ID", step.run.id.text);
  overlay.set("FLOW_NAME", step.flow.name);
  overlay.set("FLOW_STEP", step.spec.name);
  overlay.set("FLOW_VISIT", std::to_string(step.row.visit));
  overlay.set("FLOW_HOME", tx.state.home);
  overlay.set("FLOW_ORG", step.run.org);
  overlay.set("FLOW_CALLER_DIR",
              caller_directory.empty() ? context.source.directory() : caller_directory);
  if (step.spec.in_finally && step.run.outcome) {
    overlay.set("FLOW_STATUS", std::string(name_of(*step.run.outcome)));
  }
  if (nearest_item(tx, step.row) != nullptr) {
    overlay.offer("FLOW_ITEM", RunScope(tx, step.run, &step.row).item());
  }
}

/// A flowctl that cron started by its full path is not on PATH, yet directives need it. Only a
/// command that names it is given its folder, so that every other keeps its caller's exact PATH.
void put_flowctl_in_reach(std::vector<std::string>& environment, const AttemptSpec& spec) {
  constexpr std::string_view kName = "flowctl";
  constexpr std::string_view kPath = "PATH=";
  const bool named =
      spec.script ? spec.script->find(kName) != std::string::npos : spec.arguments.front() == kName;
  if (!named) return;
  static const std::string daemon = own_program();
  const std::string folder = daemon.substr(0, daemon.rfind('/'));
  for (std::string& entry : environment) {
    if (!entry.starts_with(kPath)) continue;
    const std::vector<std::string> folders = absl::StrSplit(entry.substr(kPath.size()), ':');
    if (std::ranges::count(folders, folder) == 0) entry += ':' + folder;
  }
}

}  // namespace

std::vector<std::string> environment_for(Transaction& tx, const ActiveStep& step,
                                         const AttemptSpec& spec, std::int64_t attempt_number) {
  const RunContext& context = tx.context(step.run);
  Overlay overlay(spec.script ? std::string_view(*spec.script) : std::string_view());
  if (spec.directory != context.caller.directory) overlay.set("PWD", spec.directory);
  for (const Secret& secret : context.secrets()) {
    if (!secret.name.empty()) overlay.set(secret.name, secret.value);
  }
  offer_inputs(overlay, step.flow, *context.input);
  overlay.render(step.flow.env, RunScope(tx, step.run, nullptr));
  render_step_env(overlay, tx, step);
  set_own_variables(overlay, tx, step);
  overlay.set("FLOW_ATTEMPT", std::to_string(attempt_number));
  std::vector<std::string> environment = overlay.over(context.caller.environment);
  put_flowctl_in_reach(environment, spec);
  return environment;
}

std::vector<std::string> environment_for_child(Transaction& tx, const ActiveStep& step) {
  Overlay overlay;
  render_step_env(overlay, tx, step);
  return overlay.over(tx.context(step.run).caller.environment);
}

}  // namespace flow

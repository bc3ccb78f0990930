#include "daemon/engine/steps/environment.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/runs/state_folder.hpp"
#include "daemon/engine/steps/command.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/reference.hpp"
#include "shared/os/program.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

/// Linux's MAX_ARG_STRLEN, for the name, the '=', the value and a NUL.
constexpr std::size_t kMaxVariableBytes = std::size_t{128} << 10;

bool fits_in_variable(std::string_view name, std::string_view value) {
  return name.size() + value.size() + 2 <= kMaxVariableBytes && !value.contains('\0');
}

/// A flowctl that cron started by its full path is not on PATH, yet directives need it. Only a
/// command that names it is given its folder, so that every other keeps its caller's exact PATH.
void put_flowctl_in_reach(std::vector<std::string>& environment, const AttemptSpec& spec) {
  constexpr std::string_view kName = "flowctl";
  constexpr std::string_view kPath = "PATH=";
  const bool named = spec.script ? spec.script->contains(kName) : spec.arguments.front() == kName;
  if (!named) return;
  static const std::string daemon = own_program();
  const std::string folder = daemon.substr(0, daemon.rfind('/'));
  for (std::string& entry : environment) {
    if (!entry.starts_with(kPath)) continue;
    const std::vector<std::string> folders = absl::StrSplit(entry.substr(kPath.size()), ':');
    if (!std::ranges::contains(folders, folder)) entry += ':' + folder;
  }
}

std::vector<const StepRecord*> levels_or_none(Transaction& tx, const StepRecord* step) {
  return step != nullptr ? levels_of(tx, *step) : std::vector<const StepRecord*>();
}

ExecutorKind executor_at(Transaction& tx, const StepRecord* step) {
  return step != nullptr ? executor_of(active_step(tx, step->key)) : ExecutorKind::kLocal;
}

/// A step that runs no command may name the folder too, before it is opened.
std::string sandbox_folder_of(Transaction& tx, const RunRecord& run, const StepRecord* step) {
  const ExecutorKind kind = executor_at(tx, step);
  const SandboxId sandbox{
      run.id, run.sandbox_generation + (run.sandbox_state == SandboxState::kOpen ? 0 : 1)};
  return std::filesystem::path(tx.state.executor.traits(kind).sandboxes_folder) / sandbox.text();
}

}  // namespace

StepEnvironment::StepEnvironment(Transaction& tx, const RunRecord& run, const StepRecord* step,
                                 const std::string& directory, std::string_view script)
    : tx_(tx),
      run_(run),
      step_(step),
      flow_(tx.definition(run.version)),
      context_(tx.context(run)),
      script_(script) {
  for (const std::string_view name : kNeverInherited) values_.emplace(name, std::nullopt);
  of_steps_ = values_;
  if (directory != context_.caller.directory) set("PWD", directory);
  for (const Secret& secret : context_.secrets()) {
    if (!secret.name.empty()) set(secret.name, secret.value);
  }
  if (flow_.inputs) {
    for (const auto& [name, declared] : *flow_.inputs) {
      if (is_scalar_input(declared.type))
        offer(input_variable(name), {.root = Reference::Root::kInput, .path = {name}});
    }
  }
  set_own_variables();

  bool has_env = !render(flow_.env, nullptr).empty();
  const std::vector<const StepRecord*> levels = levels_or_none(tx, step);
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    for (auto& [name, value] : render(flow_.all_steps[(*level)->node]->env, *level)) {
      of_steps_[name] = std::move(value);
      has_env = true;
    }
  }
  if (has_env) set_own_variables();  // `env` may read them, but not replace them.
}

void StepEnvironment::set(const std::string& name, std::string value) {
  if (!fits_in_variable(name, value)) {
    throw invalid(
        fmt::format("${} cannot be set: Linux allows a variable 128 KiB and no NUL byte, and it "
                    "has {} bytes. Read $FLOW_INPUT, or pass the value by `stdin`",
                    name, value.size()));
  }
  values_[name] = std::move(value);
}

void StepEnvironment::offer(const std::string& name, const Reference& value) {
  const std::string offered = RunScope(tx_, run_, step_).data(value).as_text();
  const bool named = script_.contains(name);
  if (named || fits_in_variable(name, offered)) return set(name, offered);
  values_[name].reset();
}

void StepEnvironment::set_state_folder() {
  if (const auto folder = state_folder_for(tx_, run_, executor_at(tx_, step_)))
    return set("FLOW_STATE_DIR", *folder);
  if (!script_.contains("FLOW_STATE_DIR")) return;
  throw invalid(
      "Slurm's nodes cannot reach this run's $FLOW_STATE_DIR, as it is outside their spool. Start "
      "a new run instead of a retry");
}

void StepEnvironment::set_own_variables() {
  const std::string& caller_directory = context_.caller.directory;
  set("FLOW_RUN_ID", run_.id.text);
  set("FLOW_NAME", flow_.name);
  set("FLOW_HOME", tx_.state.home);
  set("FLOW_ORG", run_.org);
  if (!is_exec_flow(run_.flow_name)) set_state_folder();
  if (!run_.slot.text.empty()) set("FLOW_SCHEDULED_AT", run_.slot.text);
  set("FLOW_CALLER_DIR", caller_directory.empty() ? context_.source.directory() : caller_directory);
  if (step_ == nullptr) return;
  const Step& spec = *flow_.all_steps[step_->node];
  set("FLOW_STEP", spec.name);
  set("FLOW_VISIT", std::to_string(step_->visit));
  set("FLOW_ATTEMPT", std::to_string(step_->attempts_used + 1));
  if (spec.in_finally && run_.outcome) {
    constexpr std::size_t kLongestError = std::size_t{16} << 10;
    const std::string& error = run_.error.message;
    set("FLOW_STATUS", std::string(name_of(*run_.outcome)));
    set("FLOW_FAILED_STEP", run_.error.step);
    set("FLOW_ERROR", error.substr(0, std::min(error.find('\0'), kLongestError)));
  }
  if (nearest_item(tx_, *step_) != nullptr) offer("FLOW_ITEM", {.root = Reference::Root::kItem});
}

/// All of a block is rendered before any is set, so each reads what stood before it.
StepEnvironment::Overlay StepEnvironment::render(const Variables& env, const StepRecord* level) {
  Overlay rendered;
  if (env.empty()) return rendered;
  RunScope scope(tx_, run_, level);
  scope.read_variables_from(*this);
  for (const auto& [name, text] : env) rendered[name] = render_text(text, scope);
  for (const auto& [name, value] : rendered) set(name, value.value_or(""));
  return rendered;
}

std::optional<std::string> StepEnvironment::find(std::string_view name) const {
  if (name == "FLOW_SANDBOX_DIR") return sandbox_folder_of(tx_, run_, step_);
  if (const auto own = values_.find(name); own != values_.end()) return own->second;
  if (name == "PWD") return context_.caller.directory;
  return std::optional<std::string>(context_.caller.variable(name));
}

std::vector<std::string> StepEnvironment::over_callers(const Overlay& overlay) const {
  const std::vector<std::string>& inherited = context_.caller.environment;
  std::vector<std::string> entries;
  entries.reserve(inherited.size() + overlay.size());
  for (const std::string_view entry : inherited) {
    if (!overlay.contains(entry.substr(0, entry.find('=')))) entries.emplace_back(entry);
  }
  for (const auto& [name, value] : overlay) {
    if (value) entries.push_back(name + '=' + *value);
  }
  return entries;
}

std::vector<std::string> StepEnvironment::for_command(const AttemptSpec& spec,
                                                      std::int64_t attempt_number) {
  set("FLOW_ATTEMPT", std::to_string(attempt_number));
  for (const auto& [name, value] : context_.caller.defaults) {
    values_.emplace(name, context_.caller.variable(name));
  }
  std::vector<std::string> environment = over_callers(values_);
  put_flowctl_in_reach(environment, spec);
  return environment;
}

std::vector<std::string> StepEnvironment::for_child() const { return over_callers(of_steps_); }

std::string directory_of(Transaction& tx, const RunRecord& run, const StepRecord* step) {
  const RunContext& context = tx.context(run);
  if (!context.caller.command.empty()) return context.caller.directory;
  const Flow& flow = tx.definition(run.version);
  const std::vector<const StepRecord*> levels = levels_or_none(tx, step);
  const auto with_cwd = std::ranges::find_if(levels, [&](const StepRecord* level) {
    return flow.all_steps[level->node]->cwd.has_value();
  });
  const StepRecord* level = with_cwd != levels.end() ? *with_cwd : nullptr;
  const std::string written =
      (level != nullptr ? flow.all_steps[level->node]->cwd : flow.cwd).value_or("");

  RunScope scope(tx, run, level);
  std::optional<StepEnvironment> environment;
  if (written.contains("env.")) {
    scope.read_variables_from(environment.emplace(tx, run, step, context.source.directory()));
  }
  std::string cwd = render_text(written, scope);
  if (cwd.contains('\0')) throw invalid("`cwd` holds a NUL byte");
  if (cwd.starts_with('/')) return cwd;
  return context.source.directory() + (cwd.empty() ? "" : '/' + cwd);
}

std::vector<std::string> environment_for_child(Transaction& tx, const ActiveStep& step) {
  const RunContext& context = tx.context(step.run);
  if (stating(step.spec, [](const Step& level) { return !level.env.empty(); }) == nullptr)
    return context.caller.environment;
  return StepEnvironment(tx, step.run, &step.row, context.source.directory()).for_child();
}

}  // namespace flow

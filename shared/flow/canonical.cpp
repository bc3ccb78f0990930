#include <fmt/format.h>

#include <algorithm>

#include "shared/base/json.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/keys.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/read/draft.hpp"

namespace flow {
namespace {

/// Whole where it can be, so that `30`, `30.0` and `30s` are one definition.
Json canonical_value(Duration duration) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(duration);
  return whole == duration ? Json(whole.count())
                           : Json(std::chrono::duration<double>(duration).count());
}

Json canonical_value(const std::vector<Duration>& durations) {
  Json list = Json::array();
  for (const Duration duration : durations) list.push_back(canonical_value(duration));
  return list;
}

Json canonical_value(ExecutorKind kind) {
  return kExecutorNames.at(static_cast<std::size_t>(kind));
}

template <typename Value>
Json canonical_value(const Value& value) {
  return value;
}

/// An object that leaves out what says nothing, so that stating a default changes no version.
class CanonicalObject {
 public:
  template <typename Value>
  void put(const char* key, const Value& value) {
    members_[key] = canonical_value(value);
  }

  template <typename Value>
  void put(const char* key, const std::optional<Value>& value) {
    if (value) put(key, *value);
  }

  void put(const char* key, const Data& data) {
    if (data) members_[key] = *data;
  }

  template <typename Value>
  void put_unless(const char* key, const Value& value, const Value& usual = {}) {
    if (value != usual) put(key, value);
  }

  void put_section(const char* key, Json section) {
    if (!section.empty()) members_[key] = std::move(section);
  }

  Json take() { return std::move(members_); }

 private:
  Json members_ = Json::object();
};

Json canonical_inputs(const std::map<std::string, Input>& inputs) {
  Json declared = Json::object();
  for (const auto& [name, input] : inputs) {
    CanonicalObject object;
    object.put("type", kInputTypeNames.at(static_cast<std::size_t>(input.type)));
    object.put_unless("required", input.required);
    object.put_unless("secret", input.secret);
    object.put_unless("description", input.description);
    object.put("default", input.default_value);
    object.put("enum", input.allowed);
    declared[name] = object.take();
  }
  return declared;
}

Json canonical_retry(const RetrySettings& retry) {
  CanonicalObject object;
  object.put("attempts", retry.attempts);
  object.put("backoff_seconds", retry.backoff);
  return object.take();
}

Json canonical_resources(const Resources& resources) {
  CanonicalObject object;
  object.put("cpus", resources.cpus);
  object.put("memory", resources.memory);
  object.put("gpus", resources.gpus);
  object.put("partition", resources.partition);
  object.put("account", resources.account);
  return object.take();
}

/// For a Flow or a Step.
template <typename Owner>
void put_inherited_settings(CanonicalObject& object, const Owner& owner) {
  object.put_unless("env", owner.env);
  object.put("cwd", owner.cwd);
  object.put("shell", owner.shell);
  object.put("executor", owner.executor);
  object.put_section("retry", canonical_retry(owner.retry));
  object.put_section("resources", canonical_resources(owner.resources));
}

Json canonical_steps(const std::vector<Step>& steps);

struct CanonicalAction {
  CanonicalObject& step;

  void operator()(const RunAction& run) const {
    const Json command = run.arguments.empty() ? Json(run.script) : Json(run.arguments);
    if (!run.ready) return step.put("run", command);
    step.put("service", Json{{"run", command}, {"ready", *run.ready}});
  }

  void operator()(const ParallelAction& group) const {
    step.put_section("parallel", canonical_steps(group.steps));
    step.put_unless("max_parallel", group.max_parallel);
    step.put_unless("fail_fast", group.fail_fast);
    step.put_unless("keep_going", group.keep_going);
  }

  void operator()(const ChildAction& child) const {
    const std::string version = child.version ? '@' + std::to_string(*child.version) : "";
    step.put("flow", child.file.empty() ? child.name + version : child.file);
    step.put("input", child.input);
  }

  void operator()(const ApprovalAction& approval) const {
    CanonicalObject object;
    object.put_unless("message", approval.message);
    if (approval.inputs) object.put("inputs", canonical_inputs(*approval.inputs));
    object.put_unless("timeout_seconds", approval.timeout);
    step.put("approval", object.take());
  }

  void operator()(const PauseAction& pause) const {
    CanonicalObject object;
    object.put("signal", pause.signal);
    object.put("correlation", pause.correlation);
    if (pause.inputs) object.put("inputs", canonical_inputs(*pause.inputs));
    object.put_unless("timeout_seconds", pause.timeout);
    step.put("pause", object.take());
  }

  void operator()(const SleepAction& sleep) const { step.put("sleep_seconds", sleep.length); }
};

Json canonical_step(const Step& step, const std::vector<Step>& siblings) {
  CanonicalObject object;
  object.put("name", step.name);
  std::visit(CanonicalAction{.step = object}, step.action);
  std::vector<std::string> needs;
  needs.reserve(step.needs.size());
  for (const std::size_t position : step.needs) needs.push_back(siblings[position].name);
  object.put_unless("needs", needs);
  object.put_unless("next", step.next);
  object.put("if", step.condition);
  object.put_unless("sources", step.sources);
  object.put_unless("generates", step.generates);
  if (step.for_each) {
    object.put("for_each", step.for_each->items);
    object.put_unless("max_parallel", step.for_each->max_parallel);
    object.put_unless("fail_fast", step.for_each->fail_fast);
    object.put_unless("keep_going", step.for_each->keep_going);
  }
  object.put_unless("continue_on_error", step.continue_on_error);
  object.put("keep_processes", step.keep_processes);
  object.put("interactive", step.interactive);
  object.put("pool", step.pool);
  object.put("stdin", step.stdin_data);
  object.put("timeout_seconds", step.timeout);
  put_inherited_settings(object, step);
  return object.take();
}

Json canonical_steps(const std::vector<Step>& steps) {
  Json list = Json::array();
  for (const Step& step : steps) list.push_back(canonical_step(step, steps));
  return list;
}

Json canonical_run_limits(const RunLimits& limits) {
  CanonicalObject object;
  object.put("max_concurrent_runs", limits.max_concurrent_runs);
  object.put("max_runs_per_window", limits.max_runs_per_window);
  object.put("window_seconds", limits.window);
  object.put("cooldown_seconds", limits.cooldown);
  object.put_unless("key", limits.key);
  if (limits.on_limit != OnLimit::kRefuse)
    object.put("on_limit", kOnLimitNames.at(static_cast<std::size_t>(limits.on_limit)));
  return object.take();
}

Json canonical_flow(const Flow& flow) {
  const Flow usual;
  CanonicalObject object;
  object.put("name", flow.name);
  object.put_unless("project", flow.project);
  object.put_unless("description", flow.description);
  if (flow.inputs) object.put("inputs", canonical_inputs(*flow.inputs));
  object.put("triggers", flow.triggers);
  object.put_section("run_limits", canonical_run_limits(flow.run_limits));
  object.put_unless("expect_success_seconds", flow.expect_success);
  object.put("keep_days", flow.keep_days);
  object.put("step_timeout_seconds", flow.step_timeout);
  object.put_unless("sandbox_lifetime_seconds", flow.sandbox_lifetime, usual.sandbox_lifetime);
  object.put_unless("kill_grace_seconds", flow.kill_grace, usual.kill_grace);
  object.put_unless("max_log_bytes", flow.max_log_bytes, usual.max_log_bytes);
  object.put_unless("secrets", flow.secrets);
  object.put_unless("dotenv", flow.dotenv);
  put_inherited_settings(object, flow);
  object.put_section("steps", canonical_steps(flow.steps));
  object.put_section("finally", canonical_steps(flow.finally));
  object.put("output", flow.output);
  return object.take();
}

/// Counts as the parser does, and gives up below the deepest level that it would read.
bool fits_value_limits(const Json& value, std::size_t depth, std::size_t& values) {
  values += 1 + (value.is_object() ? value.size() : 0);
  if (!value.is_structured()) return values <= kMaxDefinitionValues;
  return depth < kMaxDefinitionDepth &&
         std::ranges::all_of(
             value,
             [&](const Json& inner) { return fits_value_limits(inner, depth + 1, values); }) &&
         values <= kMaxDefinitionValues;
}

}  // namespace

// Default names and escapes make this form larger than the file, and it has to load as well.
void write_canonical(FlowDraft& draft) {
  const Json definition = canonical_flow(draft.flow);
  draft.flow.canonical = dump_json(definition);
  std::size_t values = 0;
  if (draft.flow.canonical.size() <= kMaxDefinitionBytes &&
      fits_value_limits(definition, 0, values))
    return;
  draft.source.report(
      0, fmt::format("as JSON this passes the limit of {} MiB, {} values or {} levels; "
                     "split it into child flows",
                     kMaxDefinitionBytes >> 20, kMaxDefinitionValues, kMaxDefinitionDepth));
}

Json inputs_json(const std::map<std::string, Input>& inputs) { return canonical_inputs(inputs); }

}  // namespace flow

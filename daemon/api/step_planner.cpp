#include "daemon/api/step_planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "daemon/engine/steps/command.hpp"
#include "daemon/engine/steps/pause.hpp"
#include "daemon/engine/steps/step.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/flow_file.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/reference.hpp"
#include "shared/supervisor/masker.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostPlannedSteps = 10'000;
constexpr std::size_t kMostPlannedBytes = std::size_t{16} << 20;

/// What is known at one place of a run that has not started.
struct Foresight {
  const Flow* flow = nullptr;
  std::string path;
  JsonText input;
  std::optional<JsonText> item;
  Variables variables;  ///< Over the caller's.
  Variables of_steps;   ///< Those of them that a child inherits.
  std::string folder;
  std::string suffix;  ///< The numbers of the items around it.
  std::int64_t depth = 0;
  bool is_needed = false;  ///< What this flow needs in turn is listed beside it already.
};

class StepPlanner {
 public:
  StepPlanner(const PlanSubject& subject, RunPlan& plan) : subject_(subject), plan_(plan) {
    masker_.add(subject.secrets);
    mask_secrets_of(*subject.flow);
    for (const auto& [address, child] : subject.children) mask_secrets_of(*child);
  }

  void add_flow(const Flow& flow, Foresight at) {
    at.flow = &flow;
    masker_.add(secret_inputs(flow.inputs, at.input));
    at.folder = Source{at.path}.directory();
    for (const std::string& name : flow.secrets) at.variables[name] = "***";
    for (const auto& [name, value] : flow.inputs ? at.input.members() : JsonText::Members()) {
      if (!value.is_structured()) at.variables[input_variable(name)] = value.as_text();
    }
    set_variables(flow.env, at);
    enter_folder(flow.cwd, at);
    open_flows_.push_back(&flow);
    for (const auto* steps : {&flow.steps, &flow.finally}) {
      for (const Step& step : *steps) {
        const auto* group = std::get_if<ParallelAction>(&step.action);
        const bool holds_needs =
            group != nullptr && std::ranges::any_of(group->steps, &Step::is_need);
        if (!holds_needs || !at.is_needed) add_step(step, *steps, at);
      }
    }
    open_flows_.pop_back();
  }

  /// Last, as a secret input of a child is also in the steps that lead to it.
  void mask_all() {
    for (PlannedStep& step : plan_.steps) {
      for (auto* text :
           {&step.item, &step.detail, &step.input, &step.script, &step.condition, &step.folder}) {
        if (*text) **text = masker_.mask(**text);
      }
      if (!step.arguments) continue;
      for (std::string& argument : *step.arguments) argument = masker_.mask(argument);
    }
  }

 private:
  void mask_secrets_of(const Flow& flow) {
    for (const std::string& name : flow.secrets) {
      if (const auto value = subject_.caller.variable(name)) masker_.add({std::string(*value)});
      for (const auto& [files, values] : subject_.caller.dotenv) {
        if (values.contains(name)) masker_.add({values.at(name)});
      }
    }
  }

  /// Nothing where only the run can tell.
  std::optional<JsonText> value_of(const Reference& reference, const Foresight& at) const {
    using enum Reference::Root;
    if (reference.root == kQuoted) return Json(reference.name);
    if (reference.root == kVariable) return variable(reference.name, at);
    if (reference.root != kInput && (reference.root != kItem || !at.item)) return std::nullopt;
    const JsonText& root = reference.root == kInput ? at.input : *at.item;
    try {
      return follow_path(root, reference);
    } catch (const Error&) {
      if (!holds_reference(root.text())) {
        note_once(fmt::format("{} refers to nothing, and would fail its step", reference.written));
      }
      return std::nullopt;
    }
  }

  std::optional<JsonText> variable(const std::string& name, const Foresight& at) const {
    if (name == "PWD") return Json(at.folder);
    if (const auto own = at.variables.find(name); own != at.variables.end())
      return Json(own->second);
    const auto callers = name.starts_with("FLOW_") ? std::nullopt : subject_.caller.variable(name);
    return callers ? std::optional<JsonText>(Json(*callers)) : std::nullopt;
  }

  void note_once(const std::string& notice) const {
    if (!std::ranges::contains(plan_.notices, notice)) plan_.notices.push_back(notice);
  }

  std::string text(std::string_view rest, const Foresight& at) {
    std::string rendered;
    while (const auto reference = find_reference(rest)) {
      rendered += rest.substr(0, static_cast<std::size_t>(reference->written.data() - rest.data()));
      const auto value = is_full() ? std::nullopt : value_of(*reference, at);
      const std::string part = value ? value->as_text() : std::string(reference->written);
      bytes_ += part.size();
      rendered += part;
      rest = text_after(*reference, rest);
    }
    return rendered.append(rest);
  }

  /// A string that is one whole reference keeps its value's type.
  Json data(Json written, const Foresight& at) {
    if (written.is_structured()) {
      for (Json& part : written) part = data(std::move(part), at);
    }
    if (!written.is_string()) return written;
    const auto& whole = written.get_ref<const std::string&>();
    const auto reference = find_reference(whole);
    const bool is_whole = reference && reference->written.size() == whole.size() && !is_full();
    const auto value = is_whole ? value_of(*reference, at) : std::nullopt;
    bytes_ += value ? value->text().size() : 0;
    return value ? value->parse() : Json(text(whole, at));
  }

  Variables set_variables(const Variables& env, Foresight& at) {
    Variables rendered;
    for (const auto& [name, written] : env) rendered[name] = text(written, at);
    for (const auto& [name, value] : rendered) at.variables[name] = value;
    return rendered;
  }

  void enter_folder(const std::optional<std::string>& cwd, Foresight& at) {
    if (!cwd) return;
    at.folder = Source{at.path}.directory();
    const std::string written = text(*cwd, at);
    if (!written.empty())
      at.folder = written.starts_with('/') ? written : at.folder + '/' + written;
  }

  [[nodiscard]] bool is_full() const {
    return plan_.steps.size() >= kMostPlannedSteps || bytes_ > kMostPlannedBytes;
  }

  PlannedStep& add_entry(const Step& spec, bool is_item, const Foresight& at) {
    return plan_.steps.emplace_back(PlannedStep{.name = spec.name + at.suffix,
                                                .kind = kind_of(spec, is_item),
                                                .depth = at.depth,
                                                .in_finally = spec.in_finally});
  }

  void add_step(const Step& spec, const std::vector<Step>& siblings, const Foresight& at) {
    if (is_full()) {
      plan_.complete = false;
      return;
    }
    if (open_flows_.size() == 1 && subject_.options.leaves_out(spec.index)) return;
    const std::size_t index = plan_.steps.size();
    spec.for_each ? add_items(spec, at) : add_action(spec, at);
    for (const std::size_t need : spec.needs)
      plan_.steps[index].needs.push_back(siblings[need].name);
  }

  void add_items(const Step& spec, const Foresight& at) {
    Json items = data(*spec.for_each->items, at);
    const bool is_resolved = !holds_reference(json_as_text(items));
    if (items.is_string() && is_resolved) items = Json::parse(json_as_text(items), nullptr, false);
    const bool is_known = items.is_array() || items.is_null();
    if (is_resolved && !is_known) {
      note_once(fmt::format("The `for_each` of step '{}' is not a list, and would fail its step",
                            spec.name));
    }
    const std::string list = is_known ? dump_json(items) : json_as_text(*spec.for_each->items);
    add_entry(spec, false, at).item = list;
    Foresight inner = at;
    ++inner.depth;
    for (std::size_t index = 0; index < (is_known ? items.size() : 1); ++index) {
      if (is_full()) {
        plan_.complete = false;
        return;
      }
      inner.item = is_known ? std::optional<JsonText>(items[index]) : std::nullopt;
      inner.suffix = at.suffix + (is_known ? fmt::format("[{}]", index) : "[*]");
      const std::size_t entry = plan_.steps.size();
      add_action(spec, inner);
      if (is_known) plan_.steps[entry].item = json_as_text(items[index]);
    }
  }

  void add_action(const Step& spec, Foresight at) {
    for (auto& [name, value] : set_variables(spec.env, at)) at.of_steps[name] = std::move(value);
    enter_folder(spec.cwd, at);
    PlannedStep& entry = add_entry(spec, true, at);
    if (spec.condition) entry.condition = *spec.condition;
    bytes_ += spec.condition.value_or("").size();
    // The engine's own rules for what a step inherits, which read little of these two rows.
    RunRecord run{.no_retry = subject_.no_retry};
    StepRecord row{.condition_passed = true};
    const ActiveStep step{run, *at.flow, spec, row};
    std::visit([&](const auto& action) { describe(entry, step, action, at); }, spec.action);
  }

  static void set_timeout(PlannedStep& entry, Duration timeout) {
    if (timeout > Duration::zero()) entry.timeout = format_duration(timeout);
  }

  static void set_retries(PlannedStep& entry, const ActiveStep& step, std::int64_t usual) {
    entry.attempts = attempts_allowed(step, usual);
    if (entry.attempts == 1) return;
    entry.backoff.emplace(std::from_range, backoff_of(step) |
                                               std::views::take(*entry.attempts - 1) |
                                               std::views::transform(format_duration));
  }

  void describe(PlannedStep& entry, const ActiveStep& step, const RunAction& action,
                const Foresight& at) {
    if (action.arguments.empty()) {
      entry.script = action.script;
      bytes_ += action.script.size();
      const auto shell = inherited(step.spec, &Step::shell, step.flow.shell);
      if (shell) entry.shell = *shell;
    } else {
      const Json only = action.arguments.size() == 1 ? data(action.arguments.front(), at) : Json();
      entry.arguments.emplace();
      for (const Json& word : only.is_array() ? only : data(action.arguments, at)) {
        entry.arguments->push_back(json_as_text(word));
      }
    }
    entry.folder = at.folder;
    if (action.ready) entry.detail = "a service, which is ready after: " + *action.ready;
    if (const auto pool = inherited(step.spec, &Step::pool, std::optional<std::string>()))
      entry.pool = *pool;
    set_timeout(entry, deadline_of(step).length);
    set_retries(entry, step, step.flow.retry.attempts.value_or(kDefaultAttempts));
  }

  void describe(PlannedStep& /*entry*/, const ActiveStep& /*step*/, const ParallelAction& action,
                Foresight at) {
    ++at.depth;
    for (const Step& member : action.steps) add_step(member, action.steps, at);
  }

  void describe(PlannedStep& entry, const ActiveStep& step, const ChildAction& action,
                const Foresight& at) {
    entry.detail = action.file.empty() ? action.name : action.file;
    if (action.version) *entry.detail += fmt::format("@{}", *action.version);
    const Json given = action.input ? data(*action.input, at) : Json::object();
    if (!given.empty()) entry.input = dump_json(given);
    set_timeout(entry, step.spec.timeout.value_or(Duration{}));
    set_retries(entry, step, 1);
    if (action.file.empty()) return;
    const FlowAddress address = FlowAddress::of_child(at.path, action.file);
    const Flow& child = *subject_.children.at(address.text());
    if (std::ranges::contains(open_flows_, &child)) return;
    const JsonText input = input_of_child(child, given);

    add_flow(child, {.path = address.path,
                     .input = input,
                     .variables = at.of_steps,
                     .of_steps = at.of_steps,
                     .depth = at.depth + 1,
                     .is_needed = step.spec.is_need});
  }

  static JsonText input_of_child(const Flow& child, Json given) {
    if (!given.is_object() || !child.inputs) return given;
    for (const auto& [name, declared] : *child.inputs) {
      if (given[name].is_null() && declared.default_value) given[name] = *declared.default_value;
    }
    return given;
  }

  void describe(PlannedStep& entry, const ActiveStep& step, const ApprovalAction& action,
                const Foresight& at) {
    if (!action.message.empty()) entry.detail = text(action.message, at);
    set_timeout(entry, wait_timeout(step, action.timeout));
  }

  static void describe(PlannedStep& entry, const ActiveStep& step, const PauseAction& action,
                       const Foresight& /*at*/) {
    entry.detail = action.signal;
    set_timeout(entry, wait_timeout(step, action.timeout));
  }

  static void describe(PlannedStep& entry, const ActiveStep& /*step*/, const SleepAction& action,
                       const Foresight& /*at*/) {
    entry.detail = format_duration(action.length);
  }

  const PlanSubject& subject_;
  RunPlan& plan_;
  Masker masker_{std::vector<std::string>()};
  std::vector<const Flow*> open_flows_;  ///< A flow that calls itself is listed once.
  std::size_t bytes_ = 0;
};

}  // namespace

void plan_steps(const PlanSubject& subject, RunPlan& plan) {
  StepPlanner planner(subject, plan);
  planner.add_flow(*subject.flow, {.path = subject.path, .input = subject.input});
  planner.mask_all();
}

}  // namespace flow

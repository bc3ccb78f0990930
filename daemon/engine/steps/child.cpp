#include "daemon/engine/steps/child.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/runs/abandon.hpp"
#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/triggers.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/loader.hpp"

namespace flow {
namespace {

constexpr int kMaxChildDepth = 16;

/// A name means the flow of the parent's own project, or else an applied one.
Target named_child(Transaction& tx, const FlowRecord& parent, const Source& source,
                   const ChildAction& action) {
  const FlowRecord flow =
      find_flow(tx.db, {parent.org, action.name, std::nullopt, source.recorded_place});
  require_not_exec(flow.name);
  Target target = find_target(tx.db, flow, action.version);
  const Source found = Source::decode(target.source);
  // A parent that schema 1 stored has no recorded place, and goes on as it did.
  if (flow.applied || !source.recorded_place ||
      found.place().checkout == source.recorded_place->checkout)
    return target;
  throw conflict(
      fmt::format("The flow '{}' is not applied, and was last run from {}, outside this checkout: "
                  "apply it, or name its file",
                  action.name, found.path));
}

/// A name resolves in the organization that owns the parent, a file to the version stored with it.
Target child_target(Transaction& tx, const FlowRecord& parent, const Source& source,
                    const ChildAction& action) {
  if (action.file.empty()) return named_child(tx, parent, source, action);
  const FlowAddress address = FlowAddress::of_child(source.path, action.file);
  Source own{.path = address.path, .children = source.children};
  VersionRecord version = store::get_version(tx.db, own.children.at(address.text()));
  if (const auto& outer = source.recorded_place) {
    const auto way = std::filesystem::path(own.directory()).lexically_relative(source.directory());
    own.recorded_place = outer->moved_by(way);
  }
  return {store::get_flow(tx.db, version.flow), std::move(version), own.encode()};
}

/// A flow that is not applied follows whichever file was last run, and `flowctl run` must not
/// change what a trigger or the API starts.
void require_fixed_code(Transaction& tx, const RunRecord& parent, const FlowRecord& child) {
  const auto is_fixed = [&](const FlowRecord& flow) {
    return flow.applied || store::has_triggers(tx.db, flow.key);
  };
  const bool unattended = parent.started_in == "" && tx.context(parent).source.recorded_place;
  if (!unattended || is_fixed(child) || !is_fixed(store::get_flow(tx.db, tx.root_of(parent).flow)))
    return;
  throw conflict(
      fmt::format("The flow '{}' is not applied, so only a run from the command line may use it: "
                  "run `flowctl apply {}`, or name its file",
                  child.name, Source::decode(child.source).path));
}

Target target_for_step(Transaction& tx, const ActiveStep& step, const ChildAction& action) {
  for (Extension* extension : tx.state.extensions) {
    auto* chooser = dynamic_cast<ChildChooser*>(extension);
    auto other = chooser != nullptr ? chooser->child_instead(tx, step) : std::nullopt;
    if (other) return std::move(*other);
  }
  Target target =
      child_target(tx, store::get_flow(tx.db, step.run.flow), tx.context(step.run).source, action);
  if (action.file.empty() && !action.version) require_fixed_code(tx, step.run, target.flow);
  return target;
}

/// Whether the run has only done again what an ancestor did just now. With no command in between,
/// nothing can make the next turn differ, so it need not fan out to find the depth limit.
bool recurs_without_end(Transaction& tx, const RunRecord& run) {
  const auto is_untouched = [&](const RunRecord& each) {
    return each.created_at >= tx.streak.since && each.sandbox_generation == 0 && !each.retry_of;
  };
  for (const RunRecord* inner = &run; is_untouched(*inner) && is_set(inner->parent);) {
    inner = &tx.run(inner->parent);
    if (is_untouched(*inner) && inner->version == run.version &&
        tx.context(*inner).source.path == tx.context(run).source.path &&
        tx.context(*inner).input == tx.context(run).input) {
      return true;
    }
  }
  return false;
}

void check_child_bounds(Transaction& tx, const RunRecord& parent) {
  int depth = 1;
  for (const RunRecord* run = &parent; is_set(run->parent); run = &tx.run(run->parent)) ++depth;
  if (depth > kMaxChildDepth || recurs_without_end(tx, parent)) {
    throw invalid(
        fmt::format("Child runs would nest more than {} deep (the depth limit): end the "
                    "recursion with an `if`",
                    kMaxChildDepth));
  }
  if (++tx.streak.child_runs > Streak::kMaxChildRuns) {
    throw invalid(
        fmt::format("More than {} child runs would start at once: set `max_parallel`, or "
                    "end the recursion with an `if`",
                    Streak::kMaxChildRuns));
  }
}

/// In a retry, the step's first child takes up where the earlier run's child failed.
std::optional<Predecessor> earlier_child(Transaction& tx, const ActiveStep& step,
                                         const Target& target) {
  if (step.row.attempts_used > 0 || !step.row.child_id) return std::nullopt;
  auto earlier = store::find_run(tx.db, *step.row.child_id);
  if (!earlier || earlier->flow != target.flow.key) return std::nullopt;
  return Predecessor{std::move(*earlier)};
}

Failure failure_of_child(const RunRecord& child) {
  const std::string who = fmt::format("Child run {} of '{}'", child.id.text, child.flow_name);
  if (child.status == RunStatus::kCancelled)
    return {failure::kChildRunFailed, who + " was cancelled"};
  const std::string where = child.error.step.empty() ? "" : " in step '" + child.error.step + "'";
  return {failure::kChildRunFailed, fmt::format("{} failed{} with {}: {}", who, where,
                                                child.error.type, child.error.message)};
}

void child_ended(Transaction& tx, const ActiveStep& step, const RunRecord& child) {
  AttemptRecord attempt = store::get_attempt(tx.db, step.row.attempt);
  const bool timed_out = static_cast<bool>(attempt.error);
  if (child.status == RunStatus::kSucceeded) {
    attempt.error = {};
    close_attempt(tx, attempt, AttemptStatus::kSucceeded);
    return succeed_with_foreign_output(tx, step,
                                       store::get_small_run_data(tx.db, child.key).output);
  }
  if (step.row.cancel_level != CancelLevel::kNone) {
    close_attempt(tx, attempt, AttemptStatus::kCancelled);
    return end_step(tx, step, Phase::kCancelled);
  }
  if (!timed_out) attempt.error = failure_of_child(child);
  close_attempt(tx, attempt, AttemptStatus::kFailed);
  if (child.status == RunStatus::kCancelled && !timed_out) {
    return fail_step(tx, step, failure::kChildRunFailed, attempt.error.message);
  }
  retry_or_fail(tx, step, attempt.error);
}

}  // namespace

void begin_action(Transaction& tx, const ActiveStep& step, const ChildAction& action) {
  check_child_bounds(tx, step.run);
  const Target target = target_for_step(tx, step, action);
  RunScope scope(tx, step.run, &step.row);
  const RunRecord& child = create_child_run(
      tx, step, target, action.input ? render_data(*action.input, scope) : JsonText(),
      earlier_child(tx, step, target));
  AttemptRecord attempt{.child_id = child.id};
  open_attempt(tx, step, attempt);
  step.row.max_attempts = attempts_allowed(step, 1);
  step.row.child = child.key;
  step.row.child_id = child.id;
  enter_phase(tx, step, Phase::kChildActive, step.spec.timeout.value_or(Duration{}));
}

bool waits_for_child(const StepRecord& step) {
  return step.phase == Phase::kChildActive || step.phase == Phase::kChildApproval ||
         step.phase == Phase::kChildPaused;
}

Phase phase_awaiting(const RunRecord& child) {
  if (child.status == RunStatus::kWaitingApproval) return Phase::kChildApproval;
  return child.status == RunStatus::kPaused ? Phase::kChildPaused : Phase::kChildActive;
}

void child_changed(Transaction& tx, const RunRecord& child) {
  if (is_abandoned(tx, tx.run(child.parent))) {
    if (has_ended(child.status)) abandon_step(tx, tx.step(child.parent_step));
    return;
  }
  const ActiveStep step = active_step(tx, child.parent_step);
  if (has_ended(child.status)) return child_ended(tx, step, child);
  if (const Phase phase = phase_awaiting(child); phase != step.row.phase)
    enter_phase(tx, step, phase);
}

void cancel_child(Transaction& tx, const ActiveStep& step, CancelLevel level) {
  tx.save(step.row);
  cancel_run(tx, tx.run(step.row.child), level);
}

void time_out_child(Transaction& tx, const ActiveStep& step) {
  AttemptRecord attempt = store::get_attempt(tx.db, step.row.attempt);
  attempt.error = {
      failure::kStepTimeout,
      fmt::format("The child run timed out after {} (timeout_seconds of step '{}')",
                  format_duration(step.spec.timeout.value_or(Duration{})), step.spec.name)};
  store::update_attempt(tx.db, attempt);
  cancel_child(tx, step, CancelLevel::kGraceful);
}

std::vector<std::string> child_limit_notices(Transaction& tx, const Target& parent) {
  std::set<std::string> limited;
  std::optional<Source> source;
  for (const Step* step : tx.definition(parent.version.key).all_steps) {
    const auto* action = std::get_if<ChildAction>(&step->action);
    if (action == nullptr) continue;
    if (!source) source = Source::decode(parent.source);
    try {
      const Target child = child_target(tx, parent.flow, *source, *action);
      if (limits_in_force(tx, child.flow, child.version.key).any()) limited.insert(child.flow.name);
    } catch (const Error&) {
      continue;  // It may be applied before the step is reached, which fails by name if not.
    }
  }
  std::vector<std::string> notices;
  notices.reserve(limited.size());
  for (const std::string& name : limited) {
    notices.push_back(
        fmt::format("The run limits of '{0}' will not apply to its child runs. A step that runs "
                    "`flowctl run {0} --wait-for-slot` obeys them",
                    name));
  }
  return notices;
}

}  // namespace flow

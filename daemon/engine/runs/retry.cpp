#include "daemon/engine/runs/retry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/runs/definition_changes.hpp"
#include "daemon/engine/runs/run_options.hpp"
#include "daemon/engine/steps/approval.hpp"
#include "daemon/engine/steps/sources.hpp"
#include "daemon/store/blob.hpp"
#include "daemon/store/flows.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/names.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostNamesInNotice = 12;

/// Stands for the items that a step ran for, so a result is never taken for another item.
Blob digest_of_items(Transaction& tx, const StepRecord& step) {
  std::string items;
  for (const StepRecord* level : levels_of(tx, step)) {
    if (level->is_item) items += std::string(reveal_text(tx.vault, level->item).text()) + '\n';
  }
  return {digest(items)};
}

std::vector<ReusableStep> results_of(Transaction& tx, const RunRecord& run,
                                     StepNames& left_something) {
  const Flow& definition = tx.definition(run.version);
  std::vector<ReusableStep> results;
  for (const StepKey key : store::steps_of(tx.db, run.key)) {
    const StepRecord step = store::get_step(tx.db, key);
    const Step& spec = *definition.all_steps.at(step.node);
    const bool succeeded = step.phase == Phase::kSucceeded;
    // A group is not reused whole, but member by member.
    if (spec.in_finally || step.members > 0 || (!succeeded && !step.child_id)) continue;
    if (step.left_processes || step.left_files) {
      left_something.insert(spec.name);
      continue;
    }
    // Only its supervisor can tell whether a step's sources have changed.
    if (!spec.sources.empty()) continue;
    const bool whole = succeeded && !(step.child_id && has_sources(tx, *step.child_id));
    results.push_back({step.name, step.visit, spec.name, digest_of_items(tx, step), step.next_step,
                       step.finishes_run, step.output, whole ? std::nullopt : step.child_id,
                       step.question});
  }
  // Where that run was a retry too, it may have ended before it came to all that it was offered.
  std::ranges::move(store::reusable_steps(tx.db, run.key), std::back_inserter(results));
  return results;
}

/// The steps that must run again: those that changed or were asked for, and all that follows them.
StepNames steps_to_repeat(const Flow& flow, const DefinitionChanges& changes,
                          const std::optional<std::string>& from) {
  const Step* asked = from ? &step_named(flow, *from) : nullptr;
  StepNames again;
  for (const Step* step : flow.all_steps) {
    if (again.contains(step->name)) continue;
    const bool repeats = step == asked || changes.steps.contains(step->name);
    if (repeats) add_step_and_members(*step, again);
    if (repeats || changes.children.contains(step->name)) add_steps_after(flow, *step, again);
  }
  return again;
}

/// Whether a failed child that was named, and not given as a file, is to run another version now.
bool named_child_changed(Transaction& tx, const ReusableStep& result, const Flow& flow) {
  const auto* action = std::get_if<ChildAction>(&flow.steps_by_name.at(result.step_name)->action);
  if (action == nullptr || !action->file.empty() || action->version || !result.failed_child)
    return false;
  const auto child = store::find_run(tx.db, *result.failed_child);
  return child && store::get_flow(tx.db, child->flow).current_version != child->version;
}

std::string some_names(const StepNames& names, const Flow& flow) {
  std::vector<std::string> listed;
  for (const Step* step : flow.all_steps) {
    if (names.contains(step->name) && listed.size() < kMostNamesInNotice)
      listed.push_back(step->name);
  }
  const std::size_t more = names.size() - listed.size();
  return fmt::format("{}{}", fmt::join(listed, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

void note_reuse(RunRecord& run, const Flow& flow, const std::vector<ReusableStep>& results,
                const StepNames& changed, StepNames left_something) {
  StepNames reused;
  for (const ReusableStep& result : results) {
    if (!result.failed_child) reused.insert(result.step_name);
  }
  const std::string earlier = run.retry_of.value_or(RunId{}).text;
  run.notices += reused.empty()
                     ? fmt::format("Reuses no step of run {}\n", earlier)
                     : fmt::format("Reuses from run {}: {}\n", earlier, some_names(reused, flow));
  if (!changed.empty())
    run.notices += "Changed since that run: " + some_names(changed, flow) + '\n';
  std::erase_if(left_something,
                [&](const std::string& name) { return !flow.steps_by_name.contains(name); });
  if (left_something.empty()) return;
  run.notices +=
      "Not reused, as what they left in the sandbox is gone: " + some_names(left_something, flow) +
      '\n';
}

std::vector<std::string> differing_variables(const RunData& before, const RunData& now) {
  // Neither schema 1 nor a child run records them.
  if (before.variables.empty() || now.variables.empty()) return {};
  const Json was = Json::parse(before.variables);
  const Json is = Json::parse(now.variables);
  std::vector<std::string> names;
  for (const auto& [name, fingerprint] : is.items()) {
    if (was.contains(name) && was[name] != fingerprint) names.push_back(name);
  }
  return names;
}

/// A variable may say where a deploy goes, but a new secret is only a new key to the same place.
bool may_change_what_was_approved(const Flow& flow, const std::vector<std::string>& variables) {
  return std::ranges::any_of(variables, [&](const std::string& name) {
    return !std::ranges::contains(flow.secrets, name);
  });
}

}  // namespace

std::vector<ReusableStep> plan_retry(Transaction& tx, RunRecord& run, const RunContext& context,
                                     const RunData& data, const Predecessor& predecessor) {
  const RunRecord& earlier = predecessor.run;
  const RunData earlier_data = store::get_run_data(tx.db, earlier.key);
  const Flow& flow = tx.definition(run.version);
  DefinitionChanges changes = compare_definitions(
      tx, {earlier.version, Source::decode(earlier_data.source)}, {run.version, context.source});
  if (reveal_text(tx.vault, earlier_data.input) != context.input) {
    for (const Step* step : flow.all_steps) changes.steps.insert(step->name);
  }
  StepNames again = steps_to_repeat(flow, changes, predecessor.from);
  run.retry_of = earlier.id;
  const std::vector<std::string> variables = differing_variables(earlier_data, data);
  run.asks_again = changes.any || may_change_what_was_approved(flow, variables) ||
                   (is_set(run.parent) && tx.run(run.parent).asks_again);
  run.takes_earlier_signals = true;

  StepNames left_something;
  std::vector<ReusableStep> results = results_of(tx, earlier, left_something);
  again.merge(readers_of(flow, left_something));
  std::erase_if(results, [&](const ReusableStep& result) {
    const auto exists = [&](const std::string& name) { return flow.steps_by_name.contains(name); };
    const bool stale = again.contains(result.step_name) ||
                       (changes.children.contains(result.step_name) && !result.failed_child);
    // What the step had started in the first run is started anew, and answers for itself.
    if (stale && !result.failed_child) run.takes_earlier_signals = false;
    if (stale || !exists(result.step_name)) return true;
    run.asks_again = run.asks_again || named_child_changed(tx, result, flow);
    return !result.next_step.empty() && !exists(result.next_step);
  });
  std::erase_if(results, [&](const ReusableStep& result) {
    return run.asks_again &&
           std::holds_alternative<ApprovalAction>(flow.steps_by_name.at(result.step_name)->action);
  });
  if (is_set(run.parent)) return results;

  changes.steps.merge(changes.children);
  note_reuse(run, flow, results, changes.steps, left_something);
  if (!variables.empty()) {
    run.notices += fmt::format("These variables differ from the first run's: {}\n",
                               fmt::join(variables, ", "));
  }
  if (is_exec_flow(run.flow_name) && !context.caller.needs_host)
    run.notices += "Its command gets an empty stdin\n";
  return results;
}

std::optional<ReusableStep> take_earlier_result(Transaction& tx, const ActiveStep& step) {
  if (!step.run.retry_of || step.spec.in_finally) return std::nullopt;
  auto earlier = store::take_reusable(tx.db, step.row);
  if (!earlier || earlier->item_digest != digest_of_items(tx, step.row)) return std::nullopt;
  const auto* approval = std::get_if<ApprovalAction>(&step.spec.action);
  if (approval != nullptr && earlier->question &&
      earlier->question != render_question(tx, step, *approval)) {
    return std::nullopt;
  }
  return earlier;
}

std::vector<RunRecord> runs_retried_by(Database& db, const RunRecord& run) {
  std::vector<RunRecord> earlier;
  for (auto id = run.retry_of; id; id = earlier.back().retry_of) {
    auto found = store::find_run(db, *id);
    if (!found) break;
    earlier.push_back(std::move(*found));
  }
  return earlier;
}

std::string fingerprint_variables(Transaction& tx, const RunRecord& run,
                                  const RunContext& context) {
  constexpr std::size_t kFingerprintBytes = 6;
  if (is_set(run.parent)) return "";
  const Flow& flow = tx.definition(run.version);
  std::set<std::string> names(flow.secrets.begin(), flow.secrets.end());
  find_variable_names(flow.canonical, names);
  for (const auto& [path, version] : context.source.children)
    find_variable_names(tx.definition(version).canonical, names);

  Json fingerprints = Json::object();
  for (const std::string& name : names) {
    if (name.starts_with("FLOW_") || name.starts_with("INPUT_") || name == "PWD" || name == "_")
      continue;
    const auto secret = std::ranges::find(context.secrets(), name, &Secret::name);
    std::optional<std::string_view> value = context.caller.variable(name);
    if (secret != context.secrets().end()) value = secret->value;
    fingerprints[name] =
        value ? to_hex(tx.vault.fingerprint(*value).substr(0, kFingerprintBytes)) : "";
  }
  return dump_json(fingerprints);
}

void find_variable_names(std::string_view text, std::set<std::string>& names) {
  for (const std::string_view lead : {"$", "${", "env."}) {
    for (auto at = text.find(lead); at != std::string_view::npos; at = text.find(lead, at + 1)) {
      const std::string_view rest = text.substr(at + lead.size());
      const auto* end = std::ranges::find_if(
          rest, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
      if (const std::string_view name(rest.begin(), end); is_secret_name(name)) names.emplace(name);
    }
  }
}

RunId first_of_retries(Database& db, const RunRecord& run) {
  const std::vector<RunRecord> earlier = runs_retried_by(db, run);
  const RunRecord& oldest = earlier.empty() ? run : earlier.back();
  return oldest.retry_of.value_or(oldest.id);
}

}  // namespace flow

#include "daemon/engine/steps/sources.hpp"

#include <algorithm>

#include "daemon/engine/runs/definition_changes.hpp"
#include "daemon/engine/runs/retry.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/store/reusable.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/store/vault.hpp"
#include "shared/flow/keys.hpp"

namespace flow {
namespace {

/// All that the flow or its parents set, and those of the caller's that the command names. The
/// caller's others differ from one terminal to the next.
std::vector<std::string> variables_that_count(Transaction& tx, const ActiveStep& step,
                                              const AttemptSpec& spec) {
  std::set<std::string> names(step.flow.secrets.begin(), step.flow.secrets.end());
  const auto add = [&](const auto& variables) {
    for (const auto& [name, value] : variables) names.insert(name);
  };
  add(tx.context(step.run).caller.defaults);
  add(step.flow.env);
  for (StepKey key = step.row.key; is_set(key);) {
    const ActiveStep outer = active_step(tx, key);
    for (const Step* level = &outer.spec; level != nullptr; level = level->group) add(level->env);
    key = outer.run.parent_step;
  }
  find_variable_names(spec.script.value_or(""), names);
  // A second attempt does the same work as the first.
  names.erase("FLOW_ATTEMPT");
  return {names.begin(), names.end()};
}

/// By its items' values and not their places, which move when a list is edited.
std::string identify_step(Transaction& tx, const ActiveStep& step) {
  std::string text = step.run.org;
  for (const std::string& part :
       {tx.context(step.run).source.path, step.flow.name, step.spec.name}) {
    text.append(1, '\0').append(part);
  }
  for (const StepRecord* level : levels_of(tx, step.row)) {
    if (level->is_item) text.append(1, '\0').append(reveal_text(tx.vault, level->item).text());
  }
  return text;
}

/// When the step last succeeded in the runs that this one retries.
std::optional<WallTime> earlier_success_of(Transaction& tx, const ActiveStep& step) {
  for (const RunRecord& earlier : runs_retried_by(tx.db, step.run)) {
    const auto& steps = tx.definition(earlier.version).steps_by_name;
    const auto same = steps.find(step.spec.name);
    if (same == steps.end()) continue;
    const auto time =
        store::time_of_success(tx.db, earlier.key, same->second->index, step.row.name);
    if (time) return time;
  }
  return std::nullopt;
}

void reuse_nothing_after(Transaction& tx, const ActiveStep& step) {
  StepNames later;
  add_steps_after(step.flow, step.spec, later);
  store::drop_reusable(tx.db, step.run.key, later);
  if (is_set(step.run.parent)) reuse_nothing_after(tx, active_step(tx, step.run.parent_step));
}

}  // namespace

void describe_sources(Transaction& tx, const ActiveStep& step, AttemptSpec& spec) {
  if (step.spec.sources.empty() || step.awaits_condition()) return;
  RunScope scope(tx, step.run, &step.row);
  spec.source_check = {.sources = render_texts(step.spec.sources, scope),
                       .generates = render_texts(step.spec.generates, scope),
                       .step = identify_step(tx, step),
                       .variables = variables_that_count(tx, step, spec),
                       .key = tx.vault.fingerprint(std::string_view("\0sources", 8)),
                       .force = tx.context(step.run).options.force};
}

void note_source_check(Transaction& tx, const ActiveStep& step, const AttemptResult& result) {
  if (!result.up_to_date_since && result.why_it_ran.empty()) return;
  step.row.cached = result.up_to_date_since.has_value();
  if (step.row.why_it_ran.empty())
    step.row.why_it_ran = masked_for(tx, step.run, result.why_it_ran);
  const auto earlier = earlier_success_of(tx, step);
  if (earlier && result.up_to_date_since.value_or(WallTime::max()) > *earlier) {
    reuse_nothing_after(tx, step);
  }
}

bool has_sources(Transaction& tx, const RunId& run) {
  const auto top = store::find_run(tx.db, run);
  if (!top) return false;
  std::set<VersionKey> versions{top->version};
  for (const RunKey key : store::descendants(tx.db, *top)) {
    versions.insert(store::get_run(tx.db, key).version);
  }
  return std::ranges::any_of(versions, [&](VersionKey version) {
    return std::ranges::any_of(tx.definition(version).all_steps,
                               [](const Step* step) { return !step->sources.empty(); });
  });
}

}  // namespace flow

#include "daemon/engine/admission/admission.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/engine/extension.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxBlockingRunsNamed = 100;

/// One limit that a run does not fit.
struct Breach {
  const char* limit;
  std::string message;
  std::optional<Instant> until;
};

std::optional<Breach> check_concurrency(Transaction& tx, const RunLimits& limits,
                                        const Budget& budget) {
  if (limits.max_concurrent_runs == 0) return std::nullopt;
  const std::int64_t holders = store::count_slot_holders(tx.db, budget);
  if (holders < limits.max_concurrent_runs) return std::nullopt;
  return Breach{"max_concurrent_runs",
                fmt::format("This flow allows {} concurrent run(s) and {} are already in progress",
                            limits.max_concurrent_runs, holders)};
}

std::optional<Breach> check_window(Transaction& tx, const RunLimits& limits, BudgetKey budget,
                                   const Admission& last) {
  if (limits.max_runs_per_window == 0) return std::nullopt;
  const auto oldest_counted =
      store::admitted_at(tx.db, budget, last.number - limits.max_runs_per_window + 1);
  if (!oldest_counted || *oldest_counted + limits.window <= tx.now.instant) return std::nullopt;
  return Breach{"max_runs_per_window",
                fmt::format("This flow allows {} run(s) per {} seconds and {} have already started",
                            limits.max_runs_per_window, format_seconds(limits.window),
                            admissions_in_window(tx, limits, budget)),
                *oldest_counted + limits.window};
}

std::optional<Breach> check_cooldown(Transaction& tx, const RunLimits& limits,
                                     const Admission& last) {
  const Duration elapsed = std::max(tx.now.instant - last.at, Duration::zero());
  if (elapsed >= limits.cooldown) return std::nullopt;
  return Breach{"cooldown_seconds",
                fmt::format("This flow requires {} seconds between runs and the last one started "
                            "{} seconds ago",
                            format_seconds(limits.cooldown), elapsed / std::chrono::seconds(1)),
                last.at + limits.cooldown};
}

RunRefused refusal_for(Transaction& tx, const Budget& budget, const std::vector<Breach>& breaches) {
  std::optional<Instant> allowed_at;
  for (const Breach& breach : breaches) allowed_at = std::max(allowed_at, breach.until);
  // Nobody knows when a slot comes free, so that alone asks for the shortest wait.
  const auto wait = std::chrono::ceil<std::chrono::seconds>(
      allowed_at ? *allowed_at - tx.now.instant : Duration(1));
  Json details{{"limit", breaches.front().limit},
               {"retry_after_seconds", wait.count()},
               {"blocking_runs", Json::array()}};
  if (!breaches.front().until) {
    for (const RunId& holder : store::slot_holders(tx.db, budget, kMaxBlockingRunsNamed)) {
      details["blocking_runs"].push_back(holder.text);
    }
  }
  if (allowed_at) details["allowed_at"] = format_time(tx.now.wall_at(*allowed_at));
  RunRefused refusal("Run limit reached: " + breaches.front().message, std::move(details));
  refusal.budget = budget.limited();
  refusal.allowed_at = allowed_at;
  return refusal;
}

/// The slots of runs that cannot end before the calling step does.
std::int64_t slots_held_by_callers(Transaction& tx, RunKey calling_run, BudgetKey budget) {
  std::int64_t held = 0;
  while (is_set(calling_run)) {
    const auto run = store::find_run(tx.db, calling_run);
    if (!run || has_ended(run->status)) break;
    if (run->budget == budget || run->split_budget == budget) ++held;
    calling_run = is_set(run->parent) ? run->parent : run->calling_run;
  }
  return held;
}

RunRefused hopeless(const RunRefused& refusal) {
  RunRefused explained(
      fmt::format("{}. The run that this step belongs to holds the slot, so waiting for it would "
                  "never end: use a `flow` step, or raise the limit",
                  refusal.what()),
      refusal.details());
  explained.worth_waiting = false;
  return explained;
}

BudgetKey spend(Transaction& tx, BudgetKey budget, const RunRecord& run,
                const std::optional<std::string>& split) {
  if (!is_set(budget)) budget = store::insert_budget(tx.db, run.flow, run.org, split);
  const Admission last = store::last_admission(tx.db, budget).value_or(Admission{});
  store::insert_admission(tx.db, budget, {last.number + 1, std::max(tx.now.instant, last.at)});
  return budget;
}

}  // namespace

RunRefused::RunRefused(const std::string& message, Json details)
    : Error(ErrorKind::kRefused, "run_limit", message, std::move(details)) {}

Budget find_budget(Database& db, FlowKey flow, const std::string& org,
                   const std::optional<std::string>& split) {
  Budget budget{store::find_budget(db, flow, org, std::nullopt).value_or(BudgetKey{})};
  if (split) budget.split = store::find_budget(db, flow, org, split).value_or(BudgetKey{});
  return budget;
}

std::int64_t admissions_in_window(Transaction& tx, const RunLimits& limits, BudgetKey budget) {
  const std::int64_t last = store::last_admission(tx.db, budget).value_or(Admission{}).number;
  const auto counted = [&](std::int64_t count) {
    const auto at = store::admitted_at(tx.db, budget, last - count + 1);
    return at && *at + limits.window > tx.now.instant;
  };
  // A binary search, which starts at the limit as that is the answer for nearly every refusal.
  std::int64_t low = counted(limits.max_runs_per_window) ? limits.max_runs_per_window : 0;
  std::int64_t high = counted(low + 1) ? last : low;
  while (low < high) {
    const std::int64_t middle = low + (high - low + 1) / 2;
    counted(middle) ? low = middle : high = middle - 1;
  }
  return low;
}

std::optional<RunRefused> check_limits(Transaction& tx, const RunLimits& limits,
                                       const Budget& budget) {
  if (!limits.any() || (!limits.key.empty() && !is_set(budget.split))) return std::nullopt;
  const auto last = store::last_admission(tx.db, budget.limited());
  if (!last) return std::nullopt;
  std::vector<Breach> breaches;
  for (const auto& breach :
       {check_concurrency(tx, limits, budget), check_window(tx, limits, budget.limited(), *last),
        check_cooldown(tx, limits, *last)}) {
    if (breach) breaches.push_back(*breach);
  }
  if (breaches.empty()) return std::nullopt;
  return refusal_for(tx, budget, breaches);
}

void admit(Transaction& tx, RunRecord& run, const RunLimits& limits,
           const std::optional<std::string>& split, RunKey calling_run) {
  const Budget budget = find_budget(tx.db, run.flow, run.org, split);
  if (const auto refusal = check_limits(tx, limits, budget)) {
    for (Extension* extension : tx.state.extensions) {
      extension->run_refused(run, refusal->details().at("limit").get<std::string>());
    }
    const std::int64_t held = slots_held_by_callers(tx, calling_run, budget.limited());
    const bool own_slots = limits.max_concurrent_runs > 0 && held >= limits.max_concurrent_runs;
    throw own_slots ? hopeless(*refusal) : *refusal;
  }
  run.budget = spend(tx, budget.whole, run, std::nullopt);
  if (split) run.split_budget = spend(tx, budget.split, run, split);
}

}  // namespace flow

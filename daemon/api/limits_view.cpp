#include "daemon/api/limits_view.hpp"

#include "daemon/base/nullable_json.hpp"
#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/transaction.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxBudgetsShown = 100;
constexpr std::size_t kMaxHoldersShown = 100;

Json seconds_json(Duration duration) { return Json::parse(format_seconds(duration)); }

Json budget_json(Transaction& tx, const RunLimits& limits, const Budget& budget,
                 const std::optional<std::string>& split) {
  const bool used = is_set(budget.whole);
  const auto refusal = check_limits(tx, limits, budget);
  const auto last = store::last_admission(tx.db, budget.limited());
  Json holders = Json::array();
  for (const RunId& run : store::slot_holders(tx.db, budget, used ? kMaxHoldersShown : 0)) {
    holders.push_back(run.text);
  }
  return {{"key", nullable_json(split)},
          {"in_progress", used ? store::count_slot_holders(tx.db, budget) : 0},
          {"holders", std::move(holders)},
          {"started_in_window", admissions_in_window(tx, limits, budget.limited())},
          {"last_started_at", last ? Json(format_time(tx.now.wall_at(last->at))) : Json()},
          {"allowed", !refusal},
          {"allowed_at", refusal ? refusal->details().value("allowed_at", Json()) : Json()},
          {"refusal", refusal ? Json(refusal->what()) : Json()}};
}

}  // namespace

Json run_limits_json(const RunLimits& limits) {
  return {{"max_concurrent_runs", limits.max_concurrent_runs},
          {"max_runs_per_window", limits.max_runs_per_window},
          {"window_seconds", seconds_json(limits.window)},
          {"cooldown_seconds", seconds_json(limits.cooldown)},
          {"key", limits.key.empty() ? Json() : Json(limits.key)}};
}

Json limits_json(Transaction& tx, const std::string& org, const Target& target) {
  const RunLimits& limits = tx.definition(target.version.key).run_limits;
  std::vector<std::optional<std::string>> splits;
  if (!limits.key.empty()) {
    std::ranges::copy(store::budget_splits(tx.db, target.flow.key, org, kMaxBudgetsShown),
                      std::back_inserter(splits));
  }
  if (splits.empty()) splits.emplace_back();
  Json budgets = Json::array();
  for (const auto& split : splits) {
    budgets.push_back(
        budget_json(tx, limits, find_budget(tx.db, target.flow.key, org, split), split));
  }
  Json reply = budgets.front();
  reply["flow"] = flow_name_for(target.flow, org);
  reply["version"] = target.version.number;
  reply["run_limits"] = run_limits_json(limits);
  reply["budgets"] = std::move(budgets);
  return reply;
}

}  // namespace flow

#include "daemon/api/limits_view.hpp"

#include <algorithm>

#include "daemon/base/instant.hpp"
#include "daemon/base/nullable_json.hpp"
#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/budgets.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxBudgetsShown = 100;
Json budget_json(Transaction& tx, const RunLimits& limits, const Budgets& budgets) {
  const auto refusal = check_limits(tx, limits, budgets);
  const Usage usage = usage_of(tx.db, budgets);
  const auto time_json = [&](std::optional<Instant> time) {
    return time ? Json(format_time(tx.now.wall_at(*time))) : Json();
  };
  Json holders = Json::array();
  for (const RunId& run : slot_holders(tx.db, budgets)) holders.push_back(run.text);
  return {{"key", nullable_json(budgets.line.split)},
          {"in_progress", usage.in_progress},
          {"holders", std::move(holders)},
          {"started_in_window", admissions_in_window(tx, limits, budgets)},
          {"last_started_at", time_json(usage.last_start)},
          {"allowed", !refusal},
          {"allowed_at", time_json(refusal ? refusal->allowed_at : std::nullopt)},
          {"refusal", refusal ? Json(refusal->message) : Json()}};
}

}  // namespace

Json limits_json(Transaction& tx, const std::string& org, const Target& target) {
  const RunLimits limits = limits_in_force(tx, target.flow, target.version.key);
  std::vector<std::optional<std::string>> splits;
  if (!limits.key.empty()) {
    std::ranges::copy(store::budget_splits(tx.db, target.flow.key, org, kMaxBudgetsShown),
                      std::back_inserter(splits));
  }
  if (splits.empty()) splits.emplace_back();
  Json budgets = Json::array();
  for (const auto& split : splits) {
    budgets.push_back(budget_json(tx, limits, find_budgets(tx.db, target.flow, org, split)));
  }
  Json reply = budgets.front();
  reply["flow"] = flow_name_for(target.flow, org);
  reply["project"] = text_or_null(target.flow.project);
  reply["pinned"] = pinned_limits_of(tx.db, target.flow);
  reply["version"] = target.version.number;
  reply["run_limits"] = run_limits_json(limits);
  reply["budgets"] = std::move(budgets);
  return reply;
}

}  // namespace flow

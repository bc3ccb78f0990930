#include "daemon/api/limits_view.hpp"

#include <algorithm>

#include "daemon/base/instant.hpp"
#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/budgets.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/flows.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxBudgetsShown = 100;

/// When the oldest start that the window counts will leave it.
std::optional<Instant> next_window_slide(Transaction& tx, const RunLimits& limits,
                                         const Budgets& budgets) {
  std::optional<Instant> next;
  for (const Budget& budget : budgets.used) {
    const std::int64_t count = admissions_in_window(tx, limits, {budgets.line, budget, {budget}});
    const Admission last = store::last_admission(tx.db, budget.limited()).value_or(Admission{});
    const auto oldest = store::admitted_at(tx.db, budget.limited(), last.number - count + 1);
    if (oldest) next = std::min(next.value_or(Instant::max()), *oldest + limits.window);
  }
  return next;
}

BudgetView budget_view(Transaction& tx, const RunLimits& limits, const Budgets& budgets) {
  const auto refusal = check_limits(tx, limits, budgets);
  const Usage usage = usage_of(tx.db, budgets);
  const auto on_wall = [&](Instant time) { return tx.now.wall_at(time); };
  BudgetView view{.key = budgets.line.split,
                  .in_progress = usage.in_progress,
                  .waiting = store::count_waiters(tx.db, budgets.line),
                  .started_in_window = admissions_in_window(tx, limits, budgets),
                  .window_slides_at = next_window_slide(tx, limits, budgets).transform(on_wall),
                  .last_started_at = usage.last_start.transform(on_wall),
                  .allowed = !refusal};
  for (const RunId& run : slot_holders(tx.db, budgets)) view.holders.push_back(run.text);
  if (refusal) {
    view.allowed_at = refusal->allowed_at.transform(on_wall);
    view.refusal = refusal->message;
  }
  return view;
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
  std::vector<BudgetView> budgets;
  budgets.reserve(splits.size());
  for (const auto& split : splits) {
    budgets.push_back(budget_view(tx, limits, find_budgets(tx.db, target.flow, org, split)));
  }
  return LimitsView{budgets.front(),
                    flow_name_for(target.flow, org),
                    target.flow.project,
                    target.version.number,
                    RawJson::of(pinned_limits_of(tx.db, target.flow)),
                    RawJson::of(run_limits_json(limits)),
                    budgets};
}

}  // namespace flow

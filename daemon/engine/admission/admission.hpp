#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/budgets.hpp"
#include "daemon/store/records.hpp"
#include "shared/base/error.hpp"

namespace flow {

class Transaction;

/// 429, with the code "run_limit".
class RunRefused : public Error {
 public:
  RunRefused(const std::string& message, Json details);

  BudgetKey budget{};
  std::optional<Instant> allowed_at;  ///< When window and cooldown allow a run, if not now.
  bool worth_waiting = true;          ///< Not where the caller's own run holds the slots.
};

/// Zero keys stand for a budget that no run has used.
Budget find_budget(Database& db, FlowKey flow, const std::string& org,
                   const std::optional<std::string>& split);

/// Why a run would be refused now, if it would.
std::optional<RunRefused> check_limits(Transaction& tx, const RunLimits& limits,
                                       const Budget& budget);

std::int64_t admissions_in_window(Transaction& tx, const RunLimits& limits, BudgetKey budget);

/// The one gate: spends budget for a run that is about to be inserted, and sets its `budget` and
/// `split_budget`. Throws RunRefused, having written nothing.
void admit(Transaction& tx, RunRecord& run, const RunLimits& limits,
           const std::optional<std::string>& split, RunKey calling_run);

}  // namespace flow

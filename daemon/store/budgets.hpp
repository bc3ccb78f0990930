#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/base/instant.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

class Database;

/// What a run counts against: all of a flow's runs in an organization and, where its version has
/// `run_limits.key`, those with the same value.
struct Budget {
  BudgetKey whole{};
  BudgetKey split{};

  /// The one that the limits apply to.
  [[nodiscard]] BudgetKey limited() const { return is_set(split) ? split : whole; }
};

/// Numbered from 1 in each budget.
struct Admission {
  std::int64_t number = 0;
  Instant at{};
};

}  // namespace flow

namespace flow::store {

std::optional<BudgetKey> find_budget(Database& db, FlowKey flow, const std::string& org,
                                     const std::optional<std::string>& split);
BudgetKey insert_budget(Database& db, FlowKey flow, const std::string& org,
                        const std::optional<std::string>& split);
/// Except in an organization where `to` has run already.
void move_budgets(Database& db, FlowKey from, FlowKey to);
/// The values of `run_limits.key` seen so far: those with a run in flight, then the newest.
std::vector<std::string> budget_splits(Database& db, FlowKey flow, const std::string& org,
                                       std::size_t limit);

std::int64_t count_slot_holders(Database& db, const Budget& budget);
std::vector<RunId> slot_holders(Database& db, const Budget& budget, std::size_t limit);

/// Those that have not begun to end.
std::vector<RunKey> lasting_slot_holders(Database& db, const Budget& budget);

std::optional<Admission> last_admission(Database& db, BudgetKey budget);
std::optional<Instant> admitted_at(Database& db, BudgetKey budget, std::int64_t number);
/// The newest first, at most `limit` of them.
std::vector<Instant> admissions_after(Database& db, BudgetKey budget, Instant time,
                                      std::int64_t limit);
void insert_admission(Database& db, BudgetKey budget, const Admission& admission);

}  // namespace flow::store

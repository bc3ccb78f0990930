#include "daemon/store/budgets.hpp"

#include <limits>

#include "daemon/store/database.hpp"
#include "daemon/store/sql.hpp"

namespace flow::store {
namespace {

/// The last `split_budget` that counts: the split itself, or for a whole budget every one.
BudgetKey last_split_of(const Budget& budget) {
  return is_set(budget.split) ? budget.split : BudgetKey{std::numeric_limits<std::int64_t>::max()};
}

}  // namespace

std::optional<BudgetKey> find_budget(Database& db, FlowKey flow, const std::string& org,
                                     const std::optional<std::string>& split) {
  return db.one<BudgetKey>("SELECT key FROM budgets WHERE flow = ? AND org = ? AND split IS ?",
                           flow, org, split);
}

BudgetKey insert_budget(Database& db, FlowKey flow, const std::string& org,
                        const std::optional<std::string>& split) {
  db.execute("INSERT INTO budgets VALUES (NULL, ?, ?, ?)", flow, org, split);
  return BudgetKey{db.last_row()};
}

void move_budgets(Database& db, FlowKey from, FlowKey to) {
  db.execute(
      "UPDATE budgets SET flow = ?2 WHERE flow = ?1 "
      "AND org NOT IN (SELECT org FROM budgets WHERE flow = ?2)",
      from, to);
}

std::vector<std::string> budget_splits(Database& db, FlowKey flow, const std::string& org,
                                       std::size_t limit) {
  return db.all<std::string>(
      "SELECT split FROM budgets WHERE flow = ?1 AND org = ?2 AND split IS NOT NULL "
      "ORDER BY key IN (SELECT split_budget FROM runs INDEXED BY runs_in_flight "
      "WHERE status < {run_succeeded}) DESC, key DESC LIMIT ?3"_sql,
      flow, org, limit);
}

std::int64_t count_slot_holders(Database& db, const Budget& budget) {
  return db
      .one<std::int64_t>(
          "SELECT count(*) FROM runs INDEXED BY runs_in_flight "
          "WHERE status < {run_succeeded} AND budget = ? AND split_budget BETWEEN ? AND ?"_sql,
          budget.whole, budget.split, last_split_of(budget))
      .value_or(0);
}

std::vector<RunId> slot_holders(Database& db, const Budget& budget, std::size_t limit) {
  return db.all<RunId>(
      "SELECT id FROM runs INDEXED BY runs_in_flight "
      "WHERE status < {run_succeeded} AND budget = ? AND split_budget BETWEEN ? AND ? LIMIT ?"_sql,
      budget.whole, budget.split, last_split_of(budget), limit);
}

std::vector<RunKey> lasting_slot_holders(Database& db, const Budget& budget) {
  return db.all<RunKey>(
      "SELECT key FROM runs INDEXED BY runs_in_flight WHERE status < {run_succeeded} "
      "AND budget = ? AND split_budget BETWEEN ? AND ? AND outcome IS NULL"_sql,
      budget.whole, budget.split, last_split_of(budget));
}

std::optional<Admission> last_admission(Database& db, BudgetKey budget) {
  std::optional<Admission> last;
  db.each(
      "SELECT number, at FROM admissions WHERE budget = ? ORDER BY number DESC LIMIT 1",
      [&](Query& row) { last = Admission{row.read<std::int64_t>(), row.read<Instant>()}; }, budget);
  return last;
}

std::optional<Instant> admitted_at(Database& db, BudgetKey budget, std::int64_t number) {
  return db.one<Instant>("SELECT at FROM admissions WHERE budget = ? AND number = ?", budget,
                         number);
}

std::vector<Instant> admissions_after(Database& db, BudgetKey budget, Instant time,
                                      std::int64_t limit) {
  return db.all<Instant>(
      "SELECT at FROM (SELECT at FROM admissions WHERE budget = ? ORDER BY number DESC LIMIT ?) "
      "WHERE at > ?",
      budget, limit, time);
}

void insert_admission(Database& db, BudgetKey budget, const Admission& admission) {
  db.execute("INSERT INTO admissions VALUES (?, ?, ?)", budget, admission.number, admission.at);
}

}  // namespace flow::store

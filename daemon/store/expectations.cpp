#include "daemon/store/expectations.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

void expect_success(Database& db, FlowKey flow, Duration period, WallTime now) {
  if (period == Duration::zero())
    return db.execute("DELETE FROM expectations WHERE flow = ?", flow);
  db.execute(
      "INSERT INTO expectations VALUES (?1, ?2, ?3, NULL, ?2 + ?3) ON CONFLICT (flow) "
      "DO UPDATE SET period = ?2, due = since + ?2 WHERE period <> ?2",
      flow, period.count(), now);
}

void note_success(Database& db, FlowKey flow, WallTime now) {
  db.execute(
      "UPDATE expectations SET since = ?2, last_success = ?2, due = ?2 + period WHERE flow = ?1",
      flow, now);
}

std::optional<WallTime> next_overdue_time(Database& db) {
  return db.one<WallTime>("SELECT min(due) FROM expectations WHERE due IS NOT NULL");
}

std::vector<OverdueFlow> take_overdue_flows(Database& db, WallTime now, std::size_t limit) {
  std::vector<OverdueFlow> overdue;
  const auto add = [&](Query& row) {
    overdue.push_back({row.read<FlowKey>(), Duration(row.read<std::int64_t>()),
                       row.read<std::optional<WallTime>>()});
  };
  db.each(
      "UPDATE expectations SET due = NULL "
      "WHERE flow IN (SELECT flow FROM expectations WHERE due <= ? LIMIT ?) "
      "RETURNING flow, period, last_success",
      add, now, limit);
  return overdue;
}

}  // namespace flow::store

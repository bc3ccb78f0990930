#include "daemon/store/drains.hpp"

#include <algorithm>

#include "daemon/store/flows.hpp"
#include "daemon/store/sql.hpp"
#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<DrainRecord>& drain_table() {
  using R = DrainRecord;
  static const Table<R> table(
      "drains",
      {{"org", &R::org}, {"flow", &R::flow}, {"flow_name", &R::flow_name}, {"since", &R::since}},
      {{"reason", &R::reason}});
  return table;
}

}  // namespace

void insert_drain(Database& db, DrainRecord& drain) { drain_table().insert(db, drain); }

void update_drain(Database& db, const DrainRecord& drain) { drain_table().update(db, drain); }

void delete_drain(Database& db, DrainKey key) {
  db.execute("DELETE FROM drains WHERE key = ?", key);
}

std::vector<DrainRecord> drains_of(Database& db, const std::string& org) {
  return drain_table().all(db, "WHERE org IN ('', ?) ORDER BY key", org);
}

std::optional<DrainRecord> drain_covering(Database& db, const std::string& org, FlowKey flow) {
  for (DrainRecord& drain :
       drain_table().all(db, "WHERE org <= ?1 AND +org IN ('', ?1) ORDER BY org, flow", org)) {
    if (!is_set(drain.flow) || drain.flow == flow ||
        std::ranges::contains(namesakes(db, get_flow(db, flow)), drain.flow, &FlowRecord::key))
      return std::move(drain);
  }
  return std::nullopt;
}

DrainedRuns drained_runs(Database& db, const DrainRecord& drain,
                         const std::optional<std::string>& org, RunKey except) {
  constexpr std::size_t kMostNamed = 20;
  DrainedRuns runs;
  const auto add = [&](Query& row) {
    ++runs.count;
    if (runs.oldest.size() < kMostNamed) runs.oldest.push_back(row.read<RunKey>());
  };
  db.each(
      "SELECT key FROM runs INDEXED BY runs_in_flight WHERE status < {run_succeeded} AND budget > "
      "0 AND ?1 IN ('', org) "
      "AND ?2 IN (0, flow) AND ifnull(?3, org) = org AND key <> ?4 ORDER BY key"_sql,
      add, drain.org, drain.flow, org, except);
  return runs;
}

}  // namespace flow::store

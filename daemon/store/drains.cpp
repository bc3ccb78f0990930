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

std::vector<FlowKey> flow_and_namesakes(Database& db, FlowKey flow) {
  std::vector<FlowKey> keys{flow};
  for (const FlowRecord& other : namesakes(db, get_flow(db, flow))) keys.push_back(other.key);
  return keys;
}

}  // namespace

void insert_drain(Database& db, DrainRecord& drain) { drain_table().insert(db, drain); }

void update_drain(Database& db, const DrainRecord& drain) { drain_table().update(db, drain); }

void delete_drain(Database& db, DrainKey key) {
  db.execute("DELETE FROM drains WHERE key = ?", key);
}

void move_drains(Database& db, FlowKey from, FlowKey to, const std::string& new_name) {
  db.execute(
      "UPDATE OR REPLACE drains SET flow = ?, "
      "flow_name = iif(flow_name GLOB 'shared/*', 'shared/', '') || ? WHERE flow = ?",
      to, new_name, from);
}

std::vector<DrainRecord> drains_of(Database& db, const std::string& org) {
  return drain_table().all(db, "WHERE org IN ('', ?) ORDER BY key", org);
}

std::optional<DrainRecord> drain_covering(Database& db, const std::string& org, FlowKey flow) {
  for (DrainRecord& drain :
       drain_table().all(db, "WHERE org <= ?1 AND +org IN ('', ?1) ORDER BY org, flow", org)) {
    if (!is_set(drain.flow) || std::ranges::contains(flow_and_namesakes(db, flow), drain.flow))
      return std::move(drain);
  }
  return std::nullopt;
}

DrainedRuns drained_runs(Database& db, const DrainRecord& drain,
                         const std::optional<std::string>& org, RunKey except) {
  constexpr std::size_t kMostNamed = 20;
  const auto flows =
      is_set(drain.flow) ? flow_and_namesakes(db, drain.flow) : std::vector<FlowKey>();
  const auto covers = [&](FlowKey flow) {
    return flows.empty() || std::ranges::contains(flows, flow);
  };
  DrainedRuns runs;
  const auto add = [&](Query& row) {
    const auto run = row.read<RunKey>();
    const auto flow = row.read<FlowKey>();
    // A run from before its flow was renamed belongs to the new one only by its budget.
    if (!covers(flow) && !covers(row.read<FlowKey>())) return;
    ++runs.count;
    if (runs.oldest.size() < kMostNamed) runs.oldest.push_back(run);
  };
  db.each(
      "SELECT key, flow, (SELECT flow FROM budgets WHERE key = runs.budget) "
      "FROM runs INDEXED BY runs_in_flight WHERE status < {run_succeeded} AND budget > 0 "
      "AND ?1 IN ('', org) AND ifnull(?2, org) = org AND key <> ?3 ORDER BY key"_sql,
      add, drain.org, org, except);
  return runs;
}

}  // namespace flow::store

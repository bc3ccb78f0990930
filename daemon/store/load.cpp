#include "daemon/store/load.hpp"

#include "daemon/store/database.hpp"
#include "daemon/store/sql.hpp"
#include "daemon/store/waiters.hpp"

namespace flow::store {

OrgLoad load_of(Database& db, const std::string& org) {
  OrgLoad load;
  const auto add = [&](Query& row) {
    load.in_flight.push_back({row.read<std::string>(), row.read<std::string>(),
                              row.read<RunStatus>(), row.read<std::int64_t>()});
  };
  db.each(
      "SELECT flow_name, ifnull(project, ''), status, count(*) FROM runs INDEXED BY runs_by_status "
      "WHERE org = ? AND status < {run_succeeded} GROUP BY 1, 2, 3"_sql,
      add, org);
  load.steps_queued =
      db.one<std::int64_t>(
            "SELECT count(*) FROM steps INDEXED BY steps_queued WHERE org = ? AND phase = {step_queued}"_sql,
            org)
          .value_or(0);
  load.requests_queued = count_waiters(db, org);
  return load;
}

std::vector<std::string> list_orgs(Database& db) {
  // DISTINCT would read every run. This takes one step in the index for each organization.
  return db.all<std::string>(R"(
      WITH RECURSIVE with_runs (org) AS (
        SELECT min(org) FROM runs
        UNION ALL
        SELECT (SELECT min(org) FROM runs WHERE runs.org > with_runs.org)
        FROM with_runs WHERE org IS NOT NULL)
      SELECT org FROM with_runs WHERE org IS NOT NULL
      UNION SELECT org FROM flows WHERE NOT deleted
      UNION SELECT org FROM triggers
      ORDER BY org)");
}

}  // namespace flow::store

#include "daemon/store/orgs.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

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

#include "daemon/store/repeats.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

std::vector<std::string> retries_of(Database& db, const RunId& run) {
  return db.all<std::string>(
      "SELECT id FROM runs WHERE retry_of = ? AND NOT being_pruned ORDER BY key", run);
}

std::vector<std::string> other_runs_of(Database& db, const DeliveryRecord& delivery) {
  // The replay of an unmatched event may fire several triggers, each of which has its own runs.
  return db.all<std::string>(R"(
      WITH RECURSIVE
        earlier (key) AS (
          SELECT ?1 UNION ALL
          SELECT replay_of FROM earlier JOIN deliveries USING (key) WHERE replay_of IS NOT NULL),
        firing (key) AS (
          SELECT min(key) FROM earlier UNION ALL
          SELECT deliveries.key FROM firing CROSS JOIN deliveries ON replay_of = firing.key)
      SELECT run_id FROM firing CROSS JOIN deliveries USING (key)
      WHERE key <> ?1 AND run_id IS NOT NULL AND (?2 IS NULL OR trigger_id = ?2) ORDER BY key)",
                             delivery.key, delivery.trigger_id);
}

}  // namespace flow::store

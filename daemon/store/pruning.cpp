#include "daemon/store/pruning.hpp"

#include <algorithm>
#include "daemon/store/checkpoints.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/sql.hpp"

namespace flow {

bool PruneScope::covers(const std::string& owner, FlowKey flow, WallTime time) const {
  const auto own = own_until.find(flow);
  return org.value_or(owner) == owner && time <= (own != own_until.end() ? own->second : until);
}

WallTime PruneScope::latest() const {
  WallTime time = until;
  for (const auto& [flow, own] : own_until) time = std::max(time, own);
  return time;
}

}  // namespace flow

namespace flow::store {
namespace {

/// A row may hold a megabyte, and deleting it reads all of that.
constexpr int kRowsDeletedAtOnce = 8;

}  // namespace

std::map<FlowKey, std::int64_t> own_keep_days(Database& db) {
  std::map<FlowKey, std::int64_t> days;
  const auto add = [&](Query& row) {
    const auto flow = row.read<FlowKey>();
    if (const auto own = row.read<std::optional<std::int64_t>>()) days[flow] = *own;
  };
  db.each(
      "SELECT flows.key, json_extract(definition_json, '$.keep_days') "
      "FROM flows CROSS JOIN versions ON versions.key = current_version "
      "WHERE instr(definition_json, 'keep_days')",
      add);
  return days;
}

std::vector<EndedRun> ended_runs(Database& db, const EndedRun& after, WallTime until,
                                 std::size_t limit) {
  std::vector<EndedRun> runs;
  db.each(
      "SELECT key, finished_at, org, (SELECT max(expires) FROM idempotency_keys "
      "WHERE run = runs.key), flow FROM runs INDEXED BY runs_by_end WHERE parent = 0 AND status >= "
      "{run_succeeded} "
      "AND (finished_at, key) > (?, ?) AND finished_at <= ? ORDER BY finished_at, key LIMIT ?"_sql,
      [&](Query& row) {
        runs.push_back({row.read<RunKey>(), row.read<WallTime>(), row.read<std::string>(),
                        row.read<std::optional<WallTime>>(), row.read<FlowKey>()});
      },
      after.finished_at, after.key, until, limit);
  return runs;
}

std::vector<EndedRun> half_pruned_runs(Database& db) {
  std::vector<EndedRun> runs;
  db.each(
      "SELECT key, org FROM runs INDEXED BY runs_being_pruned WHERE being_pruned AND parent = 0",
      [&](Query& row) {
        runs.push_back({.key = row.read<RunKey>(), .org = row.read<std::string>()});
      });
  return runs;
}

std::vector<RunKey> ended_tree(Database& db, const EndedRun& root) {
  std::vector<RunKey> tree{root.key};
  bool ended = true;
  for (std::size_t i = 0; i < tree.size(); ++i) {
    db.each(
        "SELECT key, status >= {run_succeeded} FROM runs INDEXED BY runs_by_parent WHERE org = ? AND parent = ?"_sql,
        [&](Query& row) {
          tree.push_back(row.read<RunKey>());
          ended = row.read<bool>() && ended;
        },
        root.org, RunKey{tree[i]});
  }
  if (!ended) tree.clear();
  return tree;
}

std::vector<FiledLog> filed_logs(Database& db, RunKey run) {
  std::vector<FiledLog> logs;
  db.each(
      "SELECT run_id, attempts.key, executor FROM steps CROSS JOIN attempts ON step = steps.key "
      "WHERE run = ? AND log_in_file",
      [&](Query& row) {
        logs.push_back({{row.read<RunId>(), row.read<AttemptKey>()}, row.read<ExecutorKind>()});
      },
      run);
  return logs;
}

std::optional<std::string> unused_state_folder(Database& db, RunKey run) {
  RunRecord hidden;
  db.each(
      "SELECT id, state_folder FROM runs WHERE key = ?",
      [&](Query& row) {
        hidden.id = row.read<RunId>();
        hidden.state_folder = row.read<std::optional<std::string>>();
      },
      run);
  std::string path = hidden.state_path();
  const std::string first_run = path.substr(path.rfind('/') + 1);
  if (first_run.empty() ||
      db.one<int>(
          "SELECT 1 FROM runs WHERE (id = ? OR state_folder = ?) AND NOT being_pruned LIMIT 1",
          first_run, path))
    return std::nullopt;
  return path;
}

void hide_run(Database& db, RunKey run) {
  db.execute("UPDATE runs SET being_pruned = TRUE WHERE key = ?", run);
}

bool delete_part_of_run(Database& db, RunKey run) {
  if (delete_checkpoint_of_run(db, run)) return true;
  const std::vector<StepKey> steps = db.all<StepKey>(
      "SELECT key FROM steps INDEXED BY steps_by_node WHERE run = ? "
      "ORDER BY node DESC, scope DESC LIMIT ?",
      run, kRowsDeletedAtOnce);
  for (const StepKey step : steps) {
    db.execute(
        "DELETE FROM attempts WHERE key IN (SELECT key FROM attempts WHERE step = ? LIMIT ?)", step,
        kRowsDeletedAtOnce);
    if (db.changes() == kRowsDeletedAtOnce) return true;
    db.execute("DELETE FROM steps WHERE key = ?", step);
  }
  if (std::ssize(steps) == kRowsDeletedAtOnce) return true;
  db.execute(
      "DELETE FROM reusable_steps WHERE rowid IN "
      "(SELECT rowid FROM reusable_steps WHERE run = ? LIMIT ?)",
      run, kRowsDeletedAtOnce);
  if (db.changes() == kRowsDeletedAtOnce) return true;
  db.execute(
      "DELETE FROM signals WHERE key IN (SELECT key FROM signals WHERE addressee = ? LIMIT ?)", run,
      kRowsDeletedAtOnce);
  if (db.changes() == kRowsDeletedAtOnce) return true;
  db.execute("DELETE FROM runs WHERE key = ?", run);
  return false;
}

bool release_some_space(Database& db) {
  const auto unused = [&db] { return db.one<std::int64_t>("PRAGMA freelist_count").value_or(0); };
  const std::int64_t before = unused();
  db.execute("PRAGMA incremental_vacuum(16)");
  return unused() < before;
}

bool delete_some_deliveries(Database& db, const PruneScope& scope, DeliverySweep& sweep) {
  const std::optional<DeliveryKey> tied = db.one<DeliveryKey>(
      "SELECT key FROM deliveries INDEXED BY deliveries_by_age WHERE retry_at IS NULL "
      "AND created_at = ? AND key > ? ORDER BY key LIMIT 1",
      sweep.created_at, sweep.key);
  const std::optional<DeliveryKey> key =
      tied ? tied
           : db.one<DeliveryKey>(
                 "SELECT key FROM deliveries INDEXED BY deliveries_by_age WHERE retry_at IS NULL "
                 "AND created_at > ? AND created_at <= ? ORDER BY created_at, key LIMIT 1",
                 sweep.created_at, scope.latest());
  const std::optional<DeliveryRecord> delivery = find_delivery(db, key.value_or(DeliveryKey{}));
  if (!delivery) return false;
  sweep.created_at = delivery->created_at;
  sweep.key = delivery->key;
  if (!scope.covers(delivery->org, delivery->flow, delivery->created_at)) return true;
  if (delivery->outcome == DeliveryOutcome::kQueued) return true;
  db.execute("DELETE FROM deliveries WHERE key = ?", delivery->key);
  db.execute(
      "DELETE FROM payloads WHERE key = ?1 AND NOT EXISTS "
      "(SELECT 1 FROM deliveries WHERE payload = ?1)",
      delivery->cause.payload);
  ++sweep.deleted;
  return true;
}

std::optional<WallTime> first_history_after(Database& db, WallTime time) {
  return db.one<WallTime>(
      "SELECT min(first) FROM (SELECT min(finished_at) AS first FROM runs INDEXED BY runs_by_end "
      "WHERE parent = 0 AND status >= {run_succeeded} AND finished_at > ?1 UNION ALL SELECT "
      "min(created_at) "
      "FROM deliveries INDEXED BY deliveries_by_age WHERE retry_at IS NULL AND created_at > ?1)"_sql,
      time);
}

}  // namespace flow::store

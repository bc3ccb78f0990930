#include "daemon/store/unused.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "daemon/store/database.hpp"
#include "daemon/store/runs.hpp"

namespace flow::store {
namespace {

constexpr int kSmallRowsAtOnce = 64;

constexpr std::string_view kVersionsOfFlows = R"(
  SELECT current_version FROM flows UNION ALL SELECT stated_version FROM flows
  UNION ALL SELECT value FROM flows, json_each(source, '$.children')
    WHERE instr(source, '"children"'))";

/// For the runs after ?1 and up to ?2. A retry needs the child files that never ran, too.
constexpr std::string_view kVersionsOfRuns = R"(
  SELECT version FROM runs WHERE key > ?1 AND key <= ?2
  UNION SELECT value FROM run_data, json_each(source, '$.children')
    WHERE run > ?1 AND run <= ?2 AND instr(source, '"children"'))";

/// What a version in `used` runs as a child: a file, or NAME@NUMBER in any organization or project.
constexpr std::string_view kVersionsOfChildren = R"(
  SELECT value FROM used CROSS JOIN versions USING (key), json_each(source, '$.children')
    WHERE instr(source, '"children"')
  UNION SELECT named.key FROM used CROSS JOIN versions USING (key)
    CROSS JOIN json_tree(versions.definition_json) AS part
    CROSS JOIN flows CROSS JOIN versions AS named ON named.flow = flows.key
    WHERE instr(versions.definition_json, '@') AND part.key = 'flow' AND instr(part.atom, '@')
      AND named.number = CAST(substr(part.atom, instr(part.atom, '@') + 1) AS INTEGER)
      AND part.atom IN (name || '@' || named.number, 'shared/' || name || '@' || named.number))";

/// Of a row of `versions`, in milliseconds.
constexpr std::string_view kWindowOfVersion =
    "ifnull(round(1000 * json_extract(definition_json, '$.run_limits.window_seconds')), 0)";

Duration longest_window(Database& db, FlowKey flow) {
  const std::string sql = fmt::format(
      "SELECT max(longest_pruned_window, (SELECT max({}) FROM versions WHERE flow = ?1)) "
      "FROM flows WHERE key = ?1",
      kWindowOfVersion);
  return Duration(db.one<std::int64_t>(sql, flow).value_or(0));
}

/// Gives whether there were any.
bool note_new_runs(Database& db, VersionSweep& sweep) {
  const auto last = db.one<RunKey>(
      "SELECT max(key) FROM (SELECT key FROM runs WHERE key > ? ORDER BY key LIMIT ?)",
      sweep.newest_run, kSmallRowsAtOnce);
  if (!last) return false;
  const std::vector<VersionKey> used = db.all<VersionKey>(kVersionsOfRuns, sweep.newest_run, *last);
  sweep.used_again.insert(used.begin(), used.end());
  sweep.newest_run = *last;
  return true;
}

/// Its file may be run again, so its flow remembers its window.
void delete_version(Database& db, VersionKey version) {
  db.execute(fmt::format("UPDATE flows SET longest_pruned_window = max(longest_pruned_window, {}) "
                         "FROM versions WHERE versions.key = ? AND flows.key = flow",
                         kWindowOfVersion),
             version);
  db.execute("DELETE FROM versions WHERE key = ?", version);
}

}  // namespace

bool delete_next_stale_signal(Database& db, const PruneScope& scope, SignalKey& last) {
  const auto next = db.one<SignalKey>("SELECT min(key) FROM signals WHERE key > ?", last);
  if (!next) return false;
  last = *next;
  const std::string org =
      db.one<std::string>("SELECT org FROM signals WHERE key = ?", last).value_or("");
  if (scope.org && scope.org != org) return true;
  // One that is addressed to a run goes with that run, as a retry may take it.
  db.execute(
      "DELETE FROM signals WHERE key = ?1 AND (?2 IS NULL OR newest_run < ?2) "
      "AND addressee IS NULL",
      last, oldest_run_in_flight(db, org));
  return true;
}

std::vector<StaleAdmissions> stale_admissions(Database& db, const PruneScope& scope, Moment now) {
  const Duration age = now.wall - scope.until;
  std::vector<StaleAdmissions> stale;
  std::map<FlowKey, Duration> windows;
  const auto add_budget = [&](Query& row) {
    const auto budget = row.read<BudgetKey>();
    const auto [window, fresh] = windows.try_emplace(row.read<FlowKey>());
    if (fresh) window->second = longest_window(db, window->first);
    const Instant until = now.instant - std::max(age, window->second);
    if (row.read<Instant>() <= until) stale.push_back({budget, until});
  };
  db.each(
      "SELECT key, flow, at FROM budgets CROSS JOIN admissions AS oldest ON budget = key "
      "AND number = (SELECT min(number) FROM admissions WHERE budget = key) "
      "WHERE (?1 IS NULL OR org = ?1) AND at <= ?2 "
      "AND oldest.number < (SELECT max(number) FROM admissions WHERE budget = key)",
      add_budget, scope.org, now.instant - age);
  return stale;
}

bool delete_some_admissions(Database& db, const StaleAdmissions& stale) {
  db.execute(
      "DELETE FROM admissions WHERE budget = ?1 AND at <= ?2 AND number < "
      "min((SELECT min(number) FROM admissions WHERE budget = ?1) + ?3, "
      "(SELECT max(number) FROM admissions WHERE budget = ?1))",
      stale.budget, stale.until, kSmallRowsAtOnce);
  return db.changes() == kSmallRowsAtOnce;
}

UnusedVersions unused_versions(Database& db, const PruneScope& scope) {
  const std::string sql = fmt::format(
      R"(WITH RECURSIVE
        old(key) AS (
          SELECT own.key FROM flows CROSS JOIN versions AS own ON flow = flows.key
          WHERE (?3 IS NULL OR org = ?3) AND created_at <= ?4
            AND number < (SELECT max(number) FROM versions WHERE flow = flows.key)),
        used(key) AS (
          SELECT key FROM versions WHERE key NOT IN old UNION {} UNION {} UNION {})
      SELECT key FROM old WHERE key NOT IN (SELECT key FROM used WHERE key IS NOT NULL))",
      kVersionsOfFlows, kVersionsOfRuns, kVersionsOfChildren);
  const RunKey newest = newest_run(db);
  return {db.all<VersionKey>(sql, RunKey{}, newest, scope.org, scope.until), newest};
}

bool delete_next_version(Database& db, const UnusedVersions& unused, VersionSweep& sweep) {
  if (sweep.next == unused.keys.size()) return false;
  sweep.newest_run = std::max(sweep.newest_run, unused.newest_run);
  if (note_new_runs(db, sweep)) return true;
  const VersionKey version = unused.keys[sweep.next++];
  const bool used =
      sweep.used_again.contains(version) ||
      db.one<bool>(fmt::format("SELECT ? IN ({})", kVersionsOfFlows), version) == true;
  if (!used) delete_version(db, version);
  return true;
}

}  // namespace flow::store

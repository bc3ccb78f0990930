#include "daemon/store/runs.hpp"

#include <algorithm>
#include <limits>

#include "daemon/store/sql.hpp"
#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<RunRecord>& run_table() {
  using R = RunRecord;
  static const Table<R> table("runs",
                              {{"id", &R::id},
                               {"org", &R::org},
                               {"flow", &R::flow},
                               {"flow_name", &R::flow_name},
                               {"project", &R::project},
                               {"file", &R::file},
                               {"started_in", &R::started_in},
                               {"asks_again", &R::asks_again},
                               {"takes_earlier_signals", &R::takes_earlier_signals},
                               {"version", &R::version},
                               {"version_number", &R::version_number},
                               {"trigger", &R::trigger},
                               {"scheduled_at", &R::slot, &ScheduleSlot::text},
                               {"slot", &R::slot, &ScheduleSlot::time},
                               {"schedule", &R::slot, &ScheduleSlot::trigger_id},
                               {"created_at", &R::created_at},
                               {"budget", &R::budget},
                               {"split_budget", &R::split_budget},
                               {"parent", &R::parent},
                               {"parent_id", &R::parent_id},
                               {"parent_step", &R::parent_step},
                               {"label", &R::label},
                               {"concurrent", &R::concurrent},
                               {"calling_step", &R::calling_step},
                               {"queued_at", &R::queued_at},
                               {"retry_of", &R::retry_of},
                               {"event_depth", &R::event_depth},
                               {"no_retry", &R::no_retry},
                               {"runner", &R::runner, &RunnerRecord::host},
                               {"lease_holder", &R::runner, &RunnerRecord::holder},
                               {"lease_ms", &R::runner, &RunnerRecord::lease_ms},
                               {"state_folder", &R::state_folder},
                               {"executor", &R::executor}},
                              {{"status", &R::status},
                               {"stage", &R::stage},
                               {"outcome", &R::outcome},
                               {"cancel_level", &R::cancel_level},
                               {"finishing", &R::finishing},
                               {"error_type", &R::error, &Failure::type},
                               {"error_message", &R::error, &Failure::message},
                               {"error_step", &R::error, &Failure::step},
                               {"started_at", &R::started_at},
                               {"finished_at", &R::finished_at},
                               {"sandbox_state", &R::sandbox_state},
                               {"sandbox_generation", &R::sandbox_generation},
                               {"sandbox_ends", &R::sandbox_ends},
                               {"sandbox_occupied", &R::sandbox_occupied},
                               {"passed_on_retry", &R::passed_on_retry},
                               {"notices", &R::notices},
                               {"host", &R::host},
                               {"host_boot_id", &R::host_boot_id}});
  return table;
}

std::vector<RunStatus> statuses_of(const RunFilter& filter) {
  std::vector<RunStatus> statuses;
  for (int number = 0; number <= static_cast<int>(RunStatus::kCancelled); ++number) {
    const auto status = static_cast<RunStatus>(number);
    if (filter.statuses.empty() || std::ranges::count(filter.statuses, status) > 0) {
      statuses.push_back(status);
    }
  }
  return statuses;
}

/// One index range a status, merged by the caller: a page costs the same in any length of history.
std::vector<RunKey> newest_with_status(Database& db, const RunFilter& filter, RunStatus status) {
  const RunKey before = filter.before.value_or(RunKey{std::numeric_limits<std::int64_t>::max()});
  if (filter.parent) {
    return db.all<RunKey>(
        "SELECT key FROM runs INDEXED BY runs_by_parent WHERE org = ?1 AND parent = ?2 "
        "AND (?3 IS NULL OR flow = ?3) AND status = ?4 AND key < ?5 AND NOT being_pruned ORDER BY "
        "key DESC LIMIT ?6",
        filter.org, filter.parent, filter.flow, status, before, filter.limit);
  }
  if (filter.flow) {
    return db.all<RunKey>(
        "SELECT key FROM runs INDEXED BY runs_by_flow WHERE org = ? AND flow = ? AND status = ? "
        "AND key < ? AND NOT being_pruned ORDER BY key DESC LIMIT ?",
        filter.org, filter.flow, status, before, filter.limit);
  }
  return db.all<RunKey>(
      "SELECT key FROM runs INDEXED BY runs_by_status WHERE org = ? AND status = ? AND key < ? AND "
      "NOT being_pruned "
      "ORDER BY key DESC LIMIT ?",
      filter.org, status, before, filter.limit);
}

}  // namespace

void insert_run(Database& db, RunRecord& run, const RunData& data,
                const RunEnvironment& environment) {
  run_table().insert(db, run);
  db.execute(
      "INSERT INTO run_data (run, source, input, sealed_input, variables, input_digest, "
      "sealed_options) VALUES (?, ?, ?, ?, ?, ?, ?)",
      run.key, data.source, data.input.shown, data.input.sealed, data.variables, data.input_digest,
      data.options);
  put_run_environment(db, run.key, environment);
}

void update_run(Database& db, const RunRecord& run) { run_table().update(db, run); }

RunRecord get_run(Database& db, RunKey key) {
  std::optional<RunRecord> run = find_run(db, key);
  if (!run) throw not_found("The run no longer exists: it has been pruned");
  return std::move(*run);
}

std::optional<RunRecord> find_run(Database& db, RunKey key) {
  return run_table().one(db, "WHERE key = ? AND NOT being_pruned", key);
}

std::optional<RunRecord> find_run(Database& db, const RunId& id) {
  return run_table().one(db, "WHERE id = ? AND NOT being_pruned", id);
}

RunRecord get_run(Database& db, const RunId& id) {
  return get_run(db, db.one<RunKey>("SELECT key FROM runs WHERE id = ?", id).value_or(RunKey{}));
}

std::optional<RunRecord> find_run_of_step(Database& db, StepKey step) {
  return run_table().one(db, "WHERE key = (SELECT run FROM steps WHERE key = ?)", step);
}

std::vector<RunRecord> runs_called_by(Database& db, StepKey step) {
  return run_table().all(
      db,
      "INDEXED BY runs_by_caller WHERE calling_step = ? AND calling_step <> 0 AND status < {run_succeeded}"_sql,
      step);
}

void delete_request(Database& db, RunKey key) { db.execute("DELETE FROM runs WHERE key = ?", key); }

std::vector<RunRecord> runs_with_prefix(Database& db, const std::string& org,
                                        const std::string& prefix) {
  return run_table().all(
      db, "WHERE id >= ?1 AND id < ?1 || '~' AND +org = ?2 AND NOT being_pruned LIMIT 2", prefix,
      org);
}

std::optional<RunRecord> last_run(Database& db, const std::string& org) {
  return run_table().one(
      db,
      "WHERE org = ? AND parent = 0 AND event_depth = 0 AND NOT being_pruned "
      "AND key NOT IN (SELECT request FROM waiters WHERE attached) ORDER BY key DESC LIMIT 1",
      org);
}

std::optional<RunRecord> run_of_slot(Database& db, const std::string& org, FlowKey flow,
                                     const ScheduleSlot& slot) {
  return run_table().one(
      db,
      "INDEXED BY runs_by_slot WHERE flow = ? AND slot = ? AND org = ? AND NOT being_pruned "
      "AND (schedule = ? OR schedule NOT IN (SELECT id FROM triggers)) "
      "AND status <= ? ORDER BY status IN (?, ?), key DESC LIMIT 1",
      flow, slot.time, org, slot.trigger_id, RunStatus::kQueued, RunStatus::kFailed,
      RunStatus::kCancelled);
}

std::vector<RunRecord> list_runs(Database& db, const RunFilter& filter) {
  std::vector<RunKey> keys;
  for (const RunStatus status : statuses_of(filter)) {
    std::ranges::copy(newest_with_status(db, filter, status), std::back_inserter(keys));
  }
  std::ranges::sort(keys, std::greater());
  keys.resize(std::min(keys.size(), filter.limit));
  std::vector<RunRecord> runs;
  runs.reserve(keys.size());
  for (const RunKey key : keys) runs.push_back(get_run(db, key));
  return runs;
}

std::vector<RunKey> descendants(Database& db, const RunRecord& run) {
  std::vector<RunKey> tree{run.key};
  for (std::size_t i = 0; i < tree.size(); ++i) {
    std::ranges::copy(
        db.all<RunKey>("SELECT key FROM runs WHERE org = ? AND parent = ?", run.org, tree[i]),
        std::back_inserter(tree));
  }
  tree.erase(tree.begin());
  std::ranges::sort(tree);
  return tree;
}

RunKey newest_run(Database& db) {
  return db.one<RunKey>("SELECT max(key) FROM runs").value_or(RunKey{});
}

std::int64_t count_runs_in_flight(Database& db) {
  return db
      .one<std::int64_t>(
          "SELECT count(*) FROM runs INDEXED BY runs_in_flight WHERE status < {run_succeeded}"_sql)
      .value_or(0);
}

std::int64_t count_runs_in_flight(Database& db, const std::string& org, FlowKey flow) {
  return db
      .one<std::int64_t>(
          "SELECT count(*) FROM runs INDEXED BY runs_by_flow "
          "WHERE org = ? AND flow = ? AND status < {run_succeeded}"_sql,
          org, flow)
      .value_or(0);
}

std::optional<RunKey> oldest_run_in_flight(Database& db, const std::string& org) {
  return db.one<RunKey>(
      "SELECT min((SELECT min(key) FROM runs INDEXED BY runs_by_status "
      "WHERE org = ? AND status = value)) FROM json_each('[{runs_in_flight}]')"_sql,
      org);
}

std::vector<RunRecord> runs_with_host(Database& db) {
  return run_table().all(
      db, "INDEXED BY runs_in_flight WHERE status < {run_succeeded} AND host <> 0"_sql);
}

std::vector<RunRecord> runs_with_sandbox(Database& db) {
  return run_table().all(
      db,
      "INDEXED BY runs_in_flight WHERE status < {run_succeeded} AND sandbox_state <> {sandbox_closed}"_sql);
}

RunData get_run_data(Database& db, RunKey run) {
  RunData data = get_small_run_data(db, run);
  if (data.input_digest) data.input.shown = get_large_input(db, *data.input_digest);
  return data;
}

RunData get_small_run_data(Database& db, RunKey run) {
  RunData data;
  db.each(
      "SELECT source, input, sealed_input, output, sealed_output, variables, input_digest, "
      "sealed_options FROM run_data WHERE run = ?",
      [&](Query& row) {
        data = {row.read<std::string>(),
                {row.read<std::string>(), row.read<Blob>()},
                {row.read<std::string>(), row.read<Blob>()},
                row.read<std::string>(),
                row.read<std::optional<Blob>>(),
                row.read<Blob>()};
      },
      run);
  return data;
}

void keep_large_input(Database& db, const Blob& digest, const std::string& json) {
  if (db.one<int>("SELECT 1 FROM large_inputs WHERE digest = ?", digest)) return;
  db.execute("INSERT INTO large_inputs (digest, json) VALUES (?, ?)", digest, json);
}

std::string get_large_input(Database& db, const Blob& digest) {
  return db.one<std::string>("SELECT json FROM large_inputs WHERE digest = ?", digest).value_or("");
}

void set_run_output(Database& db, RunKey run, const GuardedJson& output) {
  db.execute("UPDATE run_data SET output = ?, sealed_output = ? WHERE run = ?", output.shown,
             output.sealed, run);
}

void put_run_environment(Database& db, RunKey run, const RunEnvironment& environment) {
  db.execute("REPLACE INTO run_environments VALUES (?, ?, ?)", run, environment.caller,
             environment.secrets);
}

RunEnvironment get_run_environment(Database& db, RunKey run) {
  RunEnvironment environment;
  db.each(
      "SELECT caller, secrets FROM run_environments WHERE run = ?",
      [&](Query& row) { environment = {row.read<Blob>(), row.read<Blob>()}; }, run);
  return environment;
}

void delete_run_environment(Database& db, RunKey run) {
  db.execute("DELETE FROM run_environments WHERE run = ?", run);
}

void set_added_masks(Database& db, RunKey run, const Blob& masks) {
  db.execute("UPDATE run_data SET sealed_masks = ? WHERE run = ?", masks, run);
}

Blob get_added_masks(Database& db, RunKey run) {
  return db.one<Blob>("SELECT sealed_masks FROM run_data WHERE run = ?", run).value_or(Blob());
}

std::vector<std::string> retries_of(Database& db, const RunId& run) {
  return db.all<std::string>(
      "SELECT id FROM runs WHERE retry_of = ? AND NOT being_pruned ORDER BY key", run);
}

}  // namespace flow::store

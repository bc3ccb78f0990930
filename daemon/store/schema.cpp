#include "daemon/store/schema.hpp"

#include <fmt/format.h>

#include <array>

#include "daemon/store/database.hpp"
#include "daemon/store/sql.hpp"
#include "shared/base/error.hpp"

namespace flow::store {
namespace {

// Times are milliseconds: since 1970, or in the engine's steady time where the record's type is
// Instant. The numbers in partial indexes are those of RunStatus, Phase and AttemptStatus, and a
// query must repeat an index's condition word for word to use it.
constexpr const char* kSchema1 = R"(
CREATE TABLE timeline (
  key INTEGER PRIMARY KEY CHECK (key = 1), boot_id TEXT, boot INTEGER, epoch INTEGER,
  latest INTEGER);

CREATE TABLE flows (
  key INTEGER PRIMARY KEY, org TEXT NOT NULL, name TEXT NOT NULL, current_version INTEGER,
  applied INTEGER, deleted INTEGER, source TEXT, baseline BLOB,
  UNIQUE (org, name));

CREATE TABLE versions (
  key INTEGER PRIMARY KEY, flow INTEGER NOT NULL REFERENCES flows, number INTEGER NOT NULL,
  digest BLOB NOT NULL, created_at INTEGER, source TEXT, definition_json TEXT,
  UNIQUE (flow, number), UNIQUE (flow, digest));

CREATE TABLE secrets (
  org TEXT, name TEXT, updated_at INTEGER, sealed BLOB, PRIMARY KEY (org, name)) WITHOUT ROWID;

CREATE TABLE tokens (
  key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, org TEXT NOT NULL, name TEXT NOT NULL,
  scopes TEXT NOT NULL, digest BLOB NOT NULL, created_at INTEGER, UNIQUE (org, name));

CREATE TABLE budgets (
  key INTEGER PRIMARY KEY, flow INTEGER NOT NULL, org TEXT NOT NULL, split TEXT);
CREATE UNIQUE INDEX budgets_by_owner ON budgets (flow, org, split);

CREATE TABLE admissions (
  budget INTEGER, number INTEGER, at INTEGER NOT NULL, PRIMARY KEY (budget, number)) WITHOUT ROWID;

-- Keys order runs against kept signals, so none is used twice.
CREATE TABLE runs (
  key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, org TEXT NOT NULL,
  flow INTEGER NOT NULL, flow_name TEXT, version INTEGER, version_number INTEGER, trigger TEXT,
  created_at INTEGER, budget INTEGER, split_budget INTEGER, parent INTEGER, parent_id TEXT,
  parent_step INTEGER, label TEXT, concurrent INTEGER, calling_run INTEGER, retry_of TEXT,
  event_depth INTEGER, no_retry INTEGER, executor INTEGER,
  status INTEGER NOT NULL, stage INTEGER, outcome INTEGER, cancel_level INTEGER, finishing INTEGER,
  error_type TEXT, error_message TEXT, error_step TEXT, started_at INTEGER, finished_at INTEGER,
  sandbox_state INTEGER, sandbox_generation INTEGER, sandbox_ends INTEGER, sandbox_occupied INTEGER,
  notices TEXT);
CREATE INDEX runs_by_status ON runs (org, status);
CREATE INDEX runs_by_flow ON runs (org, flow, status);
CREATE INDEX runs_by_parent ON runs (org, parent);
CREATE INDEX runs_in_flight ON runs (budget, split_budget) WHERE status < 4;
CREATE INDEX runs_by_end ON runs (finished_at) WHERE parent = 0 AND status >= 4;

-- Apart from runs, so that a change of status does not rewrite a large input.
CREATE TABLE run_data (
  run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, source TEXT,
  input TEXT, sealed_input BLOB, output TEXT, sealed_output BLOB);

CREATE TABLE run_environments (
  run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, caller BLOB, secrets BLOB);

CREATE TABLE steps (
  key INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, org TEXT,
  node INTEGER, parent INTEGER, scope INTEGER, name TEXT, kind TEXT, visit INTEGER, is_item INTEGER,
  phase INTEGER NOT NULL, condition_passed INTEGER, attempts_used INTEGER, max_attempts INTEGER,
  attempt INTEGER, cancel_level INTEGER, unmet_needs INTEGER, first_member INTEGER,
  members INTEGER, members_active INTEGER, members_done INTEGER, due INTEGER, due_at INTEGER,
  wait_key BLOB, waiting TEXT, child INTEGER, child_id TEXT, next_step TEXT, finishes_run INTEGER,
  left_processes INTEGER, reused INTEGER, started_at INTEGER, finished_at INTEGER,
  error_type TEXT, error_message TEXT, error_step TEXT, item TEXT, sealed_item BLOB,
  output TEXT, sealed_output BLOB);
CREATE INDEX steps_by_node ON steps (run, node, scope);
-- With a condition on phase, SQLite would scan that range instead of seeking one phase.
CREATE INDEX steps_open ON steps (run, phase, parent) WHERE finished_at IS NULL;
CREATE INDEX steps_queued ON steps (org) WHERE phase = 1;
CREATE INDEX steps_waiting ON steps (org) WHERE phase IN (6, 8);
CREATE INDEX steps_by_due ON steps (due) WHERE due IS NOT NULL;
CREATE INDEX steps_by_wait_key ON steps (wait_key) WHERE wait_key IS NOT NULL;

CREATE TABLE attempts (
  key INTEGER PRIMARY KEY, step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE, run_id TEXT,
  number INTEGER, executor INTEGER, sandbox_generation INTEGER, child_id TEXT, started_at INTEGER,
  status INTEGER NOT NULL, boot_id TEXT, holds_worker INTEGER, job_id TEXT, job_node TEXT,
  job_reason TEXT, exit_code INTEGER, error_type TEXT, error_message TEXT, finished_at INTEGER,
  log_in_file INTEGER, log_inline INTEGER, log BLOB);
CREATE INDEX attempts_by_step ON attempts (step);
CREATE INDEX attempts_running ON attempts (holds_worker) WHERE status = 0;

-- What a retry may take from the run before it.
CREATE TABLE reusable_steps (
  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, name TEXT, visit INTEGER,
  step_name TEXT, item_digest BLOB, next_step TEXT, finishes_run INTEGER,
  output TEXT, sealed_output BLOB, failed_child TEXT,
  UNIQUE (run, name, visit));

CREATE TABLE idempotency_keys (
  org TEXT, flow INTEGER, name TEXT, run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  input_digest BLOB, expires INTEGER, PRIMARY KEY (org, flow, name)) WITHOUT ROWID;
CREATE INDEX idempotency_keys_by_run ON idempotency_keys (run);

CREATE TABLE requests (id TEXT PRIMARY KEY, at INTEGER, reply BLOB) WITHOUT ROWID;
CREATE INDEX requests_by_age ON requests (at);

CREATE TABLE signals (
  key INTEGER PRIMARY KEY, org TEXT, wait_key BLOB, newest_run INTEGER, sealed_payload BLOB);
CREATE INDEX signals_by_wait_key ON signals (wait_key, newest_run);
CREATE INDEX signals_by_age ON signals (org, newest_run);

CREATE TABLE signals_taken (
  signal INTEGER REFERENCES signals ON DELETE CASCADE, root INTEGER, run INTEGER,
  newest_run INTEGER, PRIMARY KEY (signal, root, run)) WITHOUT ROWID;

CREATE TABLE signal_ids (org TEXT, id TEXT, at INTEGER, PRIMARY KEY (org, id)) WITHOUT ROWID;
CREATE INDEX signal_ids_by_age ON signal_ids (at);

CREATE TABLE triggers (
  key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, org TEXT NOT NULL, flow INTEGER NOT NULL,
  flow_name TEXT, name TEXT, created_at INTEGER, declared INTEGER, paused INTEGER, event TEXT,
  next_run_at INTEGER, planned_at INTEGER, last_run_at INTEGER, last_run_id TEXT, secret BLOB,
  old_secret BLOB, old_secret_until INTEGER, spec TEXT,
  UNIQUE (flow, org, name));
CREATE INDEX triggers_by_event ON triggers (org, event) WHERE event IS NOT NULL;
CREATE INDEX triggers_by_due ON triggers (next_run_at) WHERE next_run_at IS NOT NULL AND NOT paused;
CREATE INDEX triggers_by_plan ON triggers (planned_at) WHERE planned_at IS NOT NULL;

-- One for all the deliveries of an event, and for their replays.
CREATE TABLE payloads (key INTEGER PRIMARY KEY, json TEXT);

CREATE TABLE deliveries (
  key INTEGER PRIMARY KEY AUTOINCREMENT, org TEXT NOT NULL, created_at INTEGER, kind TEXT,
  trigger_id TEXT, trigger_name TEXT, flow INTEGER, flow_name TEXT, event TEXT, event_id TEXT,
  receipt_id TEXT, scheduled_at INTEGER, replay_of INTEGER, event_depth INTEGER, payload INTEGER,
  outcome INTEGER NOT NULL, status INTEGER, run_id TEXT, message TEXT, retry_at INTEGER);
CREATE INDEX deliveries_by_outcome ON deliveries (org, outcome);
CREATE INDEX deliveries_by_flow ON deliveries (org, flow, outcome);
CREATE INDEX deliveries_by_trigger ON deliveries (org, trigger_id, outcome);
CREATE INDEX deliveries_by_payload ON deliveries (payload) WHERE payload IS NOT NULL;
CREATE INDEX deliveries_by_age ON deliveries (created_at) WHERE retry_at IS NULL;
CREATE INDEX deliveries_by_retry ON deliveries (retry_at) WHERE retry_at IS NOT NULL;

-- Apart from deliveries, so that pruning those frees no sender's id.
CREATE TABLE receipts (
  key INTEGER PRIMARY KEY, org TEXT NOT NULL, hook TEXT NOT NULL, event_id TEXT NOT NULL, id TEXT,
  at INTEGER, accepted INTEGER, matched INTEGER, started TEXT,
  UNIQUE (org, hook, event_id));
CREATE INDEX receipts_by_age ON receipts (at);
)";

constexpr const char* kSchema2 = R"(
ALTER TABLE timeline RENAME TO time_anchor;

-- A name is unique only within its project. NULL stands for a project that is yet to be looked up.
CREATE TABLE new_flows (
  key INTEGER PRIMARY KEY, org TEXT NOT NULL, name TEXT NOT NULL, project TEXT,
  current_version INTEGER, stated_version INTEGER, applied INTEGER, deleted INTEGER, source TEXT,
  baseline BLOB, pinned_limits TEXT, exec_limits TEXT,
  longest_pruned_window INTEGER NOT NULL DEFAULT 0,
  UNIQUE (org, name, project));
INSERT INTO new_flows
SELECT key, org, name, iif(name GLOB 'exec:*', '', NULL), current_version, current_version, applied,
       deleted, source, baseline, '',
       iif(name GLOB 'exec:*', (SELECT json_extract(definition_json, '$.run_limits') FROM versions
                                WHERE versions.key = current_version), ''),
       0
FROM flows;
DROP TABLE flows;
ALTER TABLE new_flows RENAME TO flows;

ALTER TABLE runs ADD COLUMN project TEXT;
ALTER TABLE runs ADD COLUMN file TEXT;
ALTER TABLE runs ADD COLUMN started_in TEXT;
ALTER TABLE runs ADD COLUMN host INTEGER;
ALTER TABLE runs ADD COLUMN host_boot_id TEXT;
ALTER TABLE runs ADD COLUMN asks_again INTEGER;
ALTER TABLE runs ADD COLUMN takes_earlier_signals INTEGER;
ALTER TABLE runs ADD COLUMN being_pruned INTEGER NOT NULL DEFAULT FALSE;
CREATE INDEX runs_being_pruned ON runs (parent) WHERE being_pruned;
CREATE INDEX runs_by_predecessor ON runs (retry_of) WHERE retry_of IS NOT NULL;
CREATE INDEX deliveries_by_original ON deliveries (replay_of) WHERE replay_of IS NOT NULL;
ALTER TABLE run_data ADD COLUMN variables TEXT;
ALTER TABLE run_data ADD COLUMN sealed_options BLOB;
ALTER TABLE run_data ADD COLUMN sealed_masks BLOB;
ALTER TABLE steps ADD COLUMN cached INTEGER;
ALTER TABLE steps ADD COLUMN why_it_ran TEXT;

ALTER TABLE steps ADD COLUMN question TEXT;
ALTER TABLE steps ADD COLUMN members_to_make INTEGER;
ALTER TABLE steps ADD COLUMN members_to_stop INTEGER;
ALTER TABLE steps ADD COLUMN member_output_bytes INTEGER;
ALTER TABLE steps ADD COLUMN left_files INTEGER;
CREATE INDEX steps_decided ON steps (run)
  WHERE kind = 'approval' AND phase IN ({step_succeeded}, {step_failed});
ALTER TABLE reusable_steps ADD COLUMN question TEXT;
ALTER TABLE idempotency_keys ADD COLUMN code_digest BLOB;
ALTER TABLE idempotency_keys ADD COLUMN source TEXT;
ALTER TABLE payloads ADD COLUMN sealed BLOB;

-- A run and all the children below it take their turns as one, under the top run's key.
ALTER TABLE steps ADD COLUMN root INTEGER;
UPDATE steps SET root = (
  WITH RECURSIVE line(member) AS (
    SELECT steps.run UNION ALL SELECT runs.parent FROM runs, line WHERE runs.key = member)
  SELECT min(member) FROM line WHERE member <> 0)
WHERE finished_at IS NULL;
DROP INDEX steps_queued;
CREATE INDEX steps_queued ON steps (org, root) WHERE phase = {step_queued};
DROP INDEX steps_by_due;
CREATE INDEX steps_by_due ON steps (due, root) WHERE due IS NOT NULL;
CREATE INDEX steps_by_root_and_due ON steps (root, due) WHERE due IS NOT NULL;
-- What a run still had to do when its slice of a turn was used up.
CREATE TABLE backlog (
  key INTEGER PRIMARY KEY, root INTEGER NOT NULL,
  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, kind INTEGER, step INTEGER,
  signal INTEGER, UNIQUE (run, step, kind));
CREATE INDEX backlog_by_root ON backlog (root);

-- A large input is stored once, however many runs have it, and goes with the last of them.
CREATE TABLE large_inputs (key INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, json TEXT);
ALTER TABLE run_data ADD COLUMN input_digest BLOB;
CREATE INDEX run_data_by_input ON run_data (input_digest) WHERE input_digest IS NOT NULL;
CREATE TRIGGER drop_unused_input AFTER DELETE ON run_data WHEN old.input_digest IS NOT NULL BEGIN
  DELETE FROM large_inputs WHERE digest = old.input_digest
    AND NOT EXISTS (SELECT 1 FROM run_data WHERE input_digest = old.input_digest);
END;

-- A request's place in line. The request itself is a row of runs.
CREATE TABLE waiters (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  request INTEGER NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE, id TEXT,
  flow INTEGER, org TEXT, split TEXT, debounced_by TEXT, limit_key TEXT, attached INTEGER,
  asked_by TEXT, request_key TEXT, calling_step INTEGER, follows_current INTEGER,
  defaulted_inputs TEXT, retry_from TEXT, idempotency_key TEXT, not_before INTEGER, held_by TEXT,
  allowed_at INTEGER);
CREATE INDEX waiters_by_line ON waiters (flow, org, split, debounced_by);
CREATE INDEX waiters_by_caller ON waiters (calling_step) WHERE calling_step <> 0;
ALTER TABLE runs ADD COLUMN queued_at INTEGER;
ALTER TABLE runs ADD COLUMN calling_step INTEGER;
CREATE INDEX runs_by_caller ON runs (calling_step)
  WHERE calling_step <> 0 AND status < {run_succeeded};
CREATE INDEX deliveries_queued ON deliveries (run_id) WHERE outcome = {delivery_queued};

CREATE TABLE pools (
  key INTEGER PRIMARY KEY, org TEXT NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL,
  UNIQUE (org, name));
CREATE TABLE pool_places (
  key INTEGER PRIMARY KEY, pool INTEGER NOT NULL REFERENCES pools, run INTEGER NOT NULL,
  step INTEGER NOT NULL UNIQUE, held INTEGER NOT NULL, since INTEGER);
CREATE INDEX pool_places_in_order ON pool_places (pool, held);
CREATE INDEX pool_places_by_run ON pool_places (run, pool) WHERE NOT held;
ALTER TABLE steps ADD COLUMN in_pool INTEGER;

ALTER TABLE runs ADD COLUMN runner TEXT;
ALTER TABLE runs ADD COLUMN lease_holder TEXT;
ALTER TABLE runs ADD COLUMN lease_ms INTEGER;
ALTER TABLE attempts ADD COLUMN fence INTEGER;
CREATE TABLE last_fence (number INTEGER NOT NULL);
INSERT INTO last_fence VALUES (0);

-- The child run that each step of a flow's `needs` started, or shares with another step.
CREATE TABLE needed_runs (
  step INTEGER PRIMARY KEY REFERENCES steps ON DELETE CASCADE, root INTEGER, what BLOB,
  child INTEGER);
CREATE INDEX needed_runs_by_what ON needed_runs (root, what, child);
CREATE INDEX needed_runs_by_child ON needed_runs (child);

-- What a pause answers to beside its own wait_key, or did until it ended.
CREATE TABLE signal_addresses (
  wait_key BLOB, step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
  PRIMARY KEY (step, wait_key)) WITHOUT ROWID;
CREATE INDEX signal_addresses_by_key ON signal_addresses (wait_key);
ALTER TABLE signals ADD COLUMN addressee INTEGER REFERENCES runs ON DELETE CASCADE;
CREATE INDEX signals_by_addressee ON signals (addressee) WHERE addressee IS NOT NULL;

-- The slot of a schedule that a run is for. Schema 1 had it only in the run's delivery.
ALTER TABLE runs ADD COLUMN scheduled_at TEXT;
ALTER TABLE runs ADD COLUMN slot INTEGER;
ALTER TABLE runs ADD COLUMN schedule TEXT;
UPDATE runs SET slot = deliveries.scheduled_at, schedule = trigger_id FROM deliveries
  WHERE run_id = runs.id AND deliveries.scheduled_at IS NOT NULL;
CREATE INDEX runs_by_slot ON runs (flow, slot) WHERE slot IS NOT NULL;
ALTER TABLE triggers ADD COLUMN owed_slot INTEGER;
CREATE INDEX triggers_behind ON triggers (flow) WHERE owed_slot IS NOT NULL;

-- Of each applied flow with expect_success_seconds. `due` is NULL once flow.overdue has been sent.
CREATE TABLE expectations (
  flow INTEGER PRIMARY KEY, period INTEGER, since INTEGER, last_success INTEGER, due INTEGER);
CREATE INDEX expectations_by_due ON expectations (due) WHERE due IS NOT NULL;

ALTER TABLE runs ADD COLUMN state_folder TEXT;
CREATE INDEX runs_by_state_folder ON runs (state_folder) WHERE state_folder IS NOT NULL;
ALTER TABLE attempts ADD COLUMN cpu_ms INTEGER;
ALTER TABLE attempts ADD COLUMN peak_memory_bytes INTEGER;

-- An empty `org` stands for every organization, and a `flow` of zero for every flow.
CREATE TABLE drains (
  key INTEGER PRIMARY KEY AUTOINCREMENT, org TEXT NOT NULL, flow INTEGER NOT NULL, flow_name TEXT,
  since INTEGER, reason TEXT, UNIQUE (org, flow));

-- How runs and their steps ended, by hour and by day: see summaries.hpp.
CREATE TABLE summaries (
  org TEXT, flow INTEGER, span INTEGER, start INTEGER, step TEXT,
  succeeded INTEGER, failed INTEGER, cancelled INTEGER, retried INTEGER, latest INTEGER,
  kind TEXT, node INTEGER, times TEXT,
  PRIMARY KEY (org, flow, span, start, step)) WITHOUT ROWID;
CREATE TABLE summary_mark (run INTEGER NOT NULL);
INSERT INTO summary_mark VALUES (0);
CREATE TABLE runs_ended_late (run INTEGER PRIMARY KEY);
ALTER TABLE runs ADD COLUMN passed_on_retry INTEGER;
UPDATE runs SET passed_on_retry = TRUE
  WHERE key IN (SELECT run FROM steps WHERE attempts_used > 1 AND phase = {step_succeeded});

-- Successes of `flowctl once`. Each has either a time or a run with which it goes.
CREATE TABLE checkpoints (
  id BLOB NOT NULL UNIQUE, command BLOB, name TEXT, step TEXT, created_at INTEGER,
  stdout_bytes INTEGER, expires INTEGER, run INTEGER REFERENCES runs ON DELETE CASCADE,
  first_run TEXT, sealed_stdout BLOB);
CREATE INDEX checkpoints_by_expiry ON checkpoints (expires) WHERE expires IS NOT NULL;
CREATE INDEX checkpoints_by_run ON checkpoints (run) WHERE run IS NOT NULL;
CREATE INDEX checkpoints_by_first_run ON checkpoints (first_run) WHERE first_run IS NOT NULL;
)";

/// Migration N brings schema N - 1 to schema N. A released one never changes.
constexpr std::array kMigrations{kSchema1, kSchema2};

void apply_migrations(Database& db, std::size_t first) {
  // Or dropping a table that is being rebuilt would count as deleting its rows.
  db.script("PRAGMA foreign_keys = OFF");
  for (std::size_t next = first; next < kMigrations.size(); ++next) {
    db.script(fmt::format("BEGIN IMMEDIATE; {} PRAGMA user_version = {}; COMMIT;",
                          with_stored_numbers(kMigrations.at(next)), next + 1));
  }
  db.script("PRAGMA foreign_keys = ON");
}

}  // namespace

void create_schema(Database& db) {
  // Only a new file takes these. A commit changes a few bytes in several tables and writes whole
  // pages, so pages are small. The vacuum setting lets pruning give space back to the disk.
  db.script(
      "PRAGMA page_size = 2048; PRAGMA journal_mode = MEMORY; PRAGMA auto_vacuum = INCREMENTAL");
  apply_migrations(db, 0);
  db.script("PRAGMA journal_mode = WAL");
}

void migrate(Database& db) {
  const auto found = db.one<std::size_t>("PRAGMA user_version").value_or(0);
  if (found > kMigrations.size()) {
    throw unavailable(fmt::format(
        "The database has schema {}, and flowd {} knows only schema {}: use a newer flowd", found,
        FLOW_VERSION, kMigrations.size()));
  }
  if (found == 0) throw damaged_database("it is not a flowd database");
  db.script("PRAGMA journal_mode = WAL");
  apply_migrations(db, found);
}

}  // namespace flow::store

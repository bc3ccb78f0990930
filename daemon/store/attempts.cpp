#include "daemon/store/attempts.hpp"

#include "daemon/store/database.hpp"
#include "daemon/store/sql.hpp"
#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<AttemptRecord>& attempt_table() {
  using R = AttemptRecord;
  static const Table<R> table("attempts",
                              {{"step", &R::step},
                               {"run_id", &R::run_id},
                               {"number", &R::number},
                               {"executor", &R::executor},
                               {"sandbox_generation", &R::sandbox_generation},
                               {"child_id", &R::child_id},
                               {"started_at", &R::started_at},
                               {"fence", &R::fence}},
                              {{"status", &R::status},
                               {"boot_id", &R::boot_id},
                               {"holds_worker", &R::holds_worker},
                               {"job_id", &R::job_id},
                               {"job_node", &R::job_node},
                               {"job_reason", &R::job_reason},
                               {"exit_code", &R::exit_code},
                               {"cpu_ms", &R::cpu_ms},
                               {"peak_memory_bytes", &R::peak_memory_bytes},
                               {"error_type", &R::error, &Failure::type},
                               {"error_message", &R::error, &Failure::message},
                               {"finished_at", &R::finished_at},
                               {"log_in_file", &R::log_in_file},
                               {"log_inline", &R::log_inline}});
  return table;
}

}  // namespace

void insert_attempt(Database& db, AttemptRecord& attempt) { attempt_table().insert(db, attempt); }

void update_attempt(Database& db, const AttemptRecord& attempt) {
  attempt_table().update(db, attempt);
}

AttemptRecord get_attempt(Database& db, AttemptKey key) { return attempt_table().get(db, key); }

std::optional<AttemptRecord> find_attempt(Database& db, const AttemptId& id) {
  return attempt_table().one(db, "WHERE key = ? AND run_id = ?", id.key, id.run);
}

std::vector<AttemptRecord> attempts_of(Database& db, StepKey step, AttemptKey first) {
  return attempt_table().all(
      db, "INDEXED BY attempts_by_step WHERE step = ? AND key >= ? ORDER BY key", step, first);
}

std::vector<AttemptRecord> attempts_of_steps(Database& db, StepKey first, StepKey last) {
  return attempt_table().all(
      db, "INDEXED BY attempts_by_step WHERE step BETWEEN ? AND ? ORDER BY step, key", first, last);
}

std::vector<AttemptRecord> running_commands(Database& db) {
  return attempt_table().all(
      db,
      "INDEXED BY attempts_running WHERE status = {attempt_running} AND executor IS NOT NULL"_sql);
}

std::int64_t count_busy_workers(Database& db) {
  return db
      .one<std::int64_t>(
          "SELECT count(*) FROM attempts WHERE status = {attempt_running} AND holds_worker = 1"_sql)
      .value_or(0);
}

std::vector<RunKey> roots_with_workers(Database& db) {
  return db.all<RunKey>(
      "SELECT DISTINCT root FROM attempts CROSS JOIN steps ON steps.key = step "
      "WHERE status = {attempt_running} AND holds_worker = 1"_sql);
}

void set_inline_log(Database& db, AttemptKey attempt, const Blob& log) {
  db.execute("UPDATE attempts SET log = ? WHERE key = ?", log, attempt);
}

Blob get_inline_log(Database& db, AttemptKey attempt) {
  return db.one<Blob>("SELECT log FROM attempts WHERE key = ?", attempt).value_or(Blob{});
}

std::int64_t next_fence(Database& db, WallTime now) {
  db.execute("UPDATE last_fence SET number = max(number + 1, ?)", now);
  return db.one<std::int64_t>("SELECT number FROM last_fence").value();
}

std::vector<LoggedAttempt> logged_attempts(Database& db, RunKey run) {
  std::vector<LoggedAttempt> found;
  db.each(
      "SELECT name, attempts.key FROM steps CROSS JOIN attempts ON step = steps.key WHERE run = ? "
      "AND (log_in_file OR log_inline OR status = {attempt_running}) ORDER BY attempts.key"_sql,
      [&](Query& row) {
        found.push_back({row.read<std::string>(), get_attempt(db, row.read<AttemptKey>())});
      },
      run);
  return found;
}

}  // namespace flow::store

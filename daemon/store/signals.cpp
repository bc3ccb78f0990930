#include "daemon/store/signals.hpp"

#include <limits>

#include "daemon/store/backlog.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/runs.hpp"

namespace flow::store {

namespace {

/// It takes the wait key, the time and Task::Kind::kTakeSignal.
std::string from_open_pauses(std::string_view before, std::string_view after = "") {
  return std::string(before)
      .append(R"(
      FROM steps WHERE key IN (
        SELECT key FROM steps WHERE wait_key = ?1
        UNION ALL SELECT step FROM signal_addresses WHERE wait_key = ?1)
      AND wait_key IS NOT NULL AND (due IS NULL OR due > ?2) AND NOT EXISTS (
        SELECT 1 FROM backlog WHERE backlog.run = steps.run AND step = steps.key AND backlog.kind = ?3) )")
      .append(after);
}

}  // namespace

std::vector<OpenPause> open_pauses(Database& db, const Blob& wait_key, Instant now) {
  static const std::string sql = from_open_pauses("SELECT key, run, root", "ORDER BY key");
  std::vector<OpenPause> pauses;
  db.each(
      sql,
      [&](Query& row) {
        pauses.push_back({row.read<StepKey>(), row.read<RunKey>(), row.read<RunKey>()});
      },
      wait_key, now, Task::Kind::kTakeSignal);
  return pauses;
}

std::vector<StepKey> distinct_open_pauses(Database& db, const Blob& wait_key, Instant now) {
  static const std::string sql = from_open_pauses(
      "SELECT min(key)", "GROUP BY node, (SELECT version FROM runs WHERE runs.key = steps.run)");
  return db.all<StepKey>(sql, wait_key, now, Task::Kind::kTakeSignal);
}

void hand_to_open_pauses(Database& db, const Blob& wait_key, Instant now, SignalKey signal) {
  static const std::string sql = from_open_pauses(
      "INSERT INTO backlog (root, run, kind, step, signal) SELECT root, run, ?3, key, ?4",
      "ORDER BY key");
  db.execute(sql, wait_key, now, Task::Kind::kTakeSignal, signal);
}

SignalKey keep_signal(Database& db, const std::string& org, const Blob& wait_key,
                      const Blob& sealed_payload, std::optional<RunKey> addressee) {
  db.execute("INSERT INTO signals VALUES (NULL, ?, ?, ?, ?, ?)", org, wait_key, newest_run(db),
             sealed_payload, addressee);
  return SignalKey{db.last_row()};
}

Blob signal_payload(Database& db, SignalKey signal) {
  return db.one<Blob>("SELECT sealed_payload FROM signals WHERE key = ?", signal).value_or(Blob{});
}

std::vector<SignalKey> signals_for(Database& db, const Blob& wait_key, const SignalTaker& taker) {
  return db.all<SignalKey>(
      "SELECT key FROM signals WHERE wait_key = ?1 AND newest_run >= ?2 AND NOT EXISTS ("
      "SELECT 1 FROM signals_taken AS taken WHERE signal = signals.key AND root = ?2 "
      "AND (run = ?3 OR taken.newest_run < ?3)) ORDER BY newest_run, key",
      wait_key, taker.root, taker.run);
}

std::optional<SignalKey> untaken_signal(Database& db, const Blob& wait_key, RunKey addressee) {
  return db.one<SignalKey>(
      "SELECT key FROM signals WHERE wait_key = ? AND addressee = ? AND NOT EXISTS ("
      "SELECT 1 FROM signals_taken WHERE signal = signals.key) ORDER BY key LIMIT 1",
      wait_key, addressee);
}

void add_signal_address(Database& db, const Blob& wait_key, StepKey step) {
  db.execute("INSERT OR IGNORE INTO signal_addresses VALUES (?, ?)", wait_key, step);
}

std::optional<RunKey> run_with_signal_address(Database& db, const Blob& wait_key) {
  return db.one<RunKey>(
      "SELECT run FROM signal_addresses AS address CROSS JOIN steps ON key = step "
      "WHERE address.wait_key = ? ORDER BY step DESC LIMIT 1",
      wait_key);
}

void mark_signal_taken(Database& db, SignalKey signal, const SignalTaker& taker) {
  db.execute("INSERT OR IGNORE INTO signals_taken VALUES (?, ?, ?, ?)", signal, taker.root,
             taker.run, newest_run(db));
}

void drop_stale_signals(Database& db, const std::string& org,
                        std::optional<RunKey> oldest_in_flight) {
  db.execute("DELETE FROM signals WHERE org = ? AND newest_run < ? AND addressee IS NULL", org,
             oldest_in_flight.value_or(RunKey{std::numeric_limits<std::int64_t>::max()}));
}

}  // namespace flow::store

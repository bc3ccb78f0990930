#include "daemon/store/signals.hpp"

#include <limits>

#include "daemon/store/database.hpp"
#include "daemon/store/runs.hpp"

namespace flow::store {

SignalKey keep_signal(Database& db, const std::string& org, const Blob& wait_key,
                      const Blob& sealed_payload) {
  db.execute("INSERT INTO signals VALUES (NULL, ?, ?, ?, ?)", org, wait_key, newest_run(db),
             sealed_payload);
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

void mark_signal_taken(Database& db, SignalKey signal, const SignalTaker& taker) {
  db.execute("INSERT OR IGNORE INTO signals_taken VALUES (?, ?, ?, ?)", signal, taker.root,
             taker.run, newest_run(db));
}

void drop_stale_signals(Database& db, const std::string& org,
                        std::optional<RunKey> oldest_in_flight) {
  db.execute("DELETE FROM signals WHERE org = ? AND newest_run < ?", org,
             oldest_in_flight.value_or(RunKey{std::numeric_limits<std::int64_t>::max()}));
}

}  // namespace flow::store

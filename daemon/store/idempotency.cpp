#include "daemon/store/idempotency.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

std::optional<Blob> find_reply(Database& db, const std::string& request_id) {
  return db.one<Blob>("SELECT reply FROM requests WHERE id = ?", request_id);
}

void insert_reply(Database& db, const std::string& request_id, WallTime now, const Blob& reply) {
  db.execute("INSERT INTO requests VALUES (?, ?, ?)", request_id, now, reply);
}

void forget_reply(Database& db, const std::string& request_id) {
  db.execute("DELETE FROM requests WHERE id = ?", request_id);
}

void forget_some_replies(Database& db, WallTime before) {
  db.execute("DELETE FROM requests WHERE id IN (SELECT id FROM requests WHERE at < ? LIMIT 128)",
             before);
}

std::optional<KeyedRun> find_keyed_run(Database& db, const IdempotencyKey& key) {
  std::optional<KeyedRun> found;
  db.each(
      "SELECT run, input_digest, expires, code_digest, source FROM idempotency_keys "
      "WHERE org = ? AND flow = ? AND name = ?",
      [&](Query& row) {
        found = KeyedRun{row.read<RunKey>(), row.read<Blob>(), row.read<WallTime>(),
                         row.read<std::optional<Blob>>(), row.read<std::optional<std::string>>()};
      },
      key.org, key.flow, key.name);
  return found;
}

void put_keyed_run(Database& db, const IdempotencyKey& key, const KeyedRun& run) {
  db.execute("REPLACE INTO idempotency_keys VALUES (?, ?, ?, ?, ?, ?, ?, ?)", key.org, key.flow,
             key.name, run.run, run.input_digest, run.expires, run.code_digest, run.source);
}

void move_idempotency_keys(Database& db, RunKey from, RunKey to) {
  db.execute("UPDATE idempotency_keys SET run = ? WHERE run = ?", to, from);
}

void forget_idempotency_keys(Database& db, RunKey run) {
  db.execute("DELETE FROM idempotency_keys WHERE run = ?", run);
}

bool claim_signal_id(Database& db, const std::string& org, const std::string& id, WallTime now,
                     WallTime since) {
  db.execute("DELETE FROM signal_ids WHERE at < ?", since);
  db.execute("INSERT OR IGNORE INTO signal_ids VALUES (?, ?, ?)", org, id, now);
  return db.changes() > 0;
}

}  // namespace flow::store

#include "daemon/store/checkpoints.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

std::optional<CheckpointRecord> find_checkpoint(Database& db, const Blob& id) {
  std::optional<CheckpointRecord> found;
  db.each(
      "SELECT command, created_at, sealed_stdout, expires FROM checkpoints WHERE id = ?",
      [&](Query& row) {
        found = CheckpointRecord{.command = row.read<Blob>(),
                                 .shown = {.created_at = row.read<WallTime>()},
                                 .sealed_stdout = row.read<Blob>(),
                                 .expires = row.read<std::optional<WallTime>>()};
      },
      id);
  return found;
}

void put_checkpoint(Database& db, const CheckpointRecord& checkpoint) {
  const CheckpointView& shown = checkpoint.shown;
  db.execute("REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", checkpoint.id,
             checkpoint.command, shown.key, shown.step, shown.created_at, shown.stdout_bytes,
             checkpoint.expires, checkpoint.run, checkpoint.first_run, checkpoint.sealed_stdout);
}

bool delete_checkpoint(Database& db, const Blob& id) {
  db.execute("DELETE FROM checkpoints WHERE id = ?", id);
  return db.changes() > 0;
}

std::vector<CheckpointView> checkpoints_since(Database& db, const RunId& first_run) {
  std::vector<CheckpointView> found;
  db.each(
      "SELECT name, step, created_at, stdout_bytes FROM checkpoints WHERE first_run = ? "
      "ORDER BY rowid LIMIT 1000",
      [&](Query& row) {
        found.push_back({row.read<std::string>(), row.read<std::string>(), row.read<WallTime>(),
                         row.read<std::int64_t>()});
      },
      first_run);
  return found;
}

bool delete_expired_checkpoint(Database& db, WallTime now) {
  db.execute(
      "DELETE FROM checkpoints WHERE rowid = "
      "(SELECT rowid FROM checkpoints WHERE expires <= ? LIMIT 1)",
      now);
  return db.changes() > 0;
}

bool delete_checkpoint_of_run(Database& db, RunKey run) {
  db.execute(
      "DELETE FROM checkpoints WHERE rowid = (SELECT rowid FROM checkpoints WHERE run = ? LIMIT 1)",
      run);
  return db.changes() > 0;
}

}  // namespace flow::store

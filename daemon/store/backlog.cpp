#include "daemon/store/backlog.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

void add_to_backlog(Database& db, RunKey root, const Task& task) {
  db.execute("REPLACE INTO backlog (root, run, kind, step, signal) VALUES (?, ?, ?, ?, ?)", root,
             task.run, task.kind, task.step, task.signal);
}

void add_for_open_steps(Database& db, RunKey root, RunKey run, Task::Kind kind) {
  db.execute(
      "INSERT OR IGNORE INTO backlog (root, run, kind, step) SELECT ?, run, ?, key "
      "FROM steps INDEXED BY steps_open WHERE run = ? AND finished_at IS NULL",
      root, kind, run);
}

std::optional<Task> take_from_backlog(Database& db, RunKey root) {
  std::optional<Task> task;
  std::int64_t key = 0;
  db.each(
      "SELECT key, kind, run, step, signal FROM backlog WHERE root = ? ORDER BY key LIMIT 1",
      [&](Query& row) {
        key = row.read<std::int64_t>();
        task = {row.read<Task::Kind>(), row.read<RunKey>(), row.read<StepKey>(),
                row.read<SignalKey>()};
      },
      root);
  if (task) db.execute("DELETE FROM backlog WHERE key = ?", key);
  return task;
}

bool has_backlog(Database& db, RunKey root) {
  return db.one<int>("SELECT 1 FROM backlog WHERE root = ? LIMIT 1", root).has_value();
}

bool has_own_tasks(Database& db, RunKey run) {
  return db.one<int>("SELECT 1 FROM backlog WHERE run = ? LIMIT 1", run).has_value();
}

std::vector<RunKey> roots_with_backlog(Database& db) {
  return db.all<RunKey>("SELECT DISTINCT root FROM backlog");
}

}  // namespace flow::store

#include "daemon/store/needed_runs.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

void add_needed_run(Database& db, const StepRecord& step, const Blob& what) {
  db.execute("INSERT OR REPLACE INTO needed_runs (step, root, what, child) VALUES (?, ?, ?, ?)",
             step.key, step.root, what, step.child);
}

std::optional<RunKey> find_needed_run(Database& db, RunKey root, const Blob& what) {
  return db.one<RunKey>(
      "SELECT child FROM needed_runs WHERE root = ? AND what = ? ORDER BY child DESC LIMIT 1", root,
      what);
}

std::vector<StepKey> steps_needing(Database& db, RunKey child) {
  return db.all<StepKey>("SELECT step FROM needed_runs WHERE child = ?", child);
}

}  // namespace flow::store

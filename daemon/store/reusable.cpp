#include "daemon/store/reusable.hpp"

#include "daemon/store/database.hpp"
#include "shared/base/json.hpp"

namespace flow::store {
namespace {

ReusableStep read_reusable(Query& row) {
  row.read<RunKey>();
  return {.name = row.read<std::string>(),
          .visit = row.read<std::int64_t>(),
          .step_name = row.read<std::string>(),
          .item_digest = row.read<Blob>(),
          .next_step = row.read<std::string>(),
          .finishes_run = row.read<bool>(),
          .output = {row.read<std::string>(), row.read<Blob>()},
          .failed_child = row.read<std::optional<RunId>>(),
          .question = row.read<std::optional<std::string>>()};
}

}  // namespace

void insert_reusable(Database& db, RunKey run, const ReusableStep& step) {
  db.execute("INSERT OR IGNORE INTO reusable_steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", run,
             step.name, step.visit, step.step_name, step.item_digest, step.next_step,
             step.finishes_run, step.output.shown, step.output.sealed, step.failed_child,
             step.question);
}

std::vector<ReusableStep> reusable_steps(Database& db, RunKey run) {
  std::vector<ReusableStep> steps;
  db.each(
      "SELECT * FROM reusable_steps WHERE run = ?",
      [&](Query& row) { steps.push_back(read_reusable(row)); }, run);
  return steps;
}

std::optional<ReusableStep> take_reusable(Database& db, const StepRecord& step) {
  std::optional<ReusableStep> taken;
  db.each(
      "DELETE FROM reusable_steps WHERE run = ? AND name = ? AND visit = ? RETURNING *",
      [&](Query& row) { taken = read_reusable(row); }, step.run, step.name, step.visit);
  return taken;
}

void drop_reusable(Database& db, RunKey run) {
  db.execute("DELETE FROM reusable_steps WHERE run = ?", run);
}

void drop_reusable(Database& db, RunKey run, const std::set<std::string>& step_names) {
  db.execute(
      "DELETE FROM reusable_steps WHERE run = ? AND step_name IN (SELECT value FROM json_each(?))",
      run, dump_json(step_names));
}

}  // namespace flow::store

#include "daemon/engine/workers.hpp"

#include <charconv>

#include "daemon/engine/steps/command.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/steps.hpp"

namespace flow {

bool any_step_queued(Database& db) { return store::next_queued_step(db, "").has_value(); }

void give_out_workers(Transaction& tx, std::int64_t workers, std::string& last_served_org) {
  for (std::int64_t busy = store::count_busy_workers(tx.db); busy < workers;) {
    auto next = store::next_queued_step(tx.db, last_served_org);
    if (!next) next = store::next_queued_step(tx.db, "");
    if (!next) return;
    const ActiveStep step = active_step(tx, *next);
    last_served_org = step.row.org;
    launch_command(tx, step);
    if (step.row.phase == Phase::kRunning) {
      ++busy;
    } else {
      tx.settle();  // Its failure may withdraw steps from the queue, or add some.
    }
  }
}

std::optional<AttemptRecord> find_calling_attempt(Database& db, std::string_view attempt_id) {
  const std::size_t dash = attempt_id.find('-');
  if (dash == std::string_view::npos) return std::nullopt;
  std::int64_t number = 0;
  std::from_chars(attempt_id.data() + dash + 1, attempt_id.data() + attempt_id.size(), number);
  auto attempt =
      store::find_attempt(db, {{std::string(attempt_id.substr(0, dash))}, AttemptKey{number}});
  return attempt && attempt->status == AttemptStatus::kRunning ? attempt : std::nullopt;
}

void give_up_worker(Transaction& tx, std::string_view attempt_id) {
  auto attempt = find_calling_attempt(tx.db, attempt_id);
  if (!attempt || !attempt->holds_worker) return;
  attempt->holds_worker = false;
  store::update_attempt(tx.db, *attempt);
}

}  // namespace flow

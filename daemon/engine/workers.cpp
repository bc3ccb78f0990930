#include "daemon/engine/workers.hpp"

#include <algorithm>

#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/steps/command.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"

namespace flow {

std::optional<StepKey> Workers::next_step_of(Database& db, const std::string& org,
                                             const MayStart& may_start) {
  Round& kept = rounds_[org];
  for (const bool begins_anew : {false, true}) {
    Round round = begins_anew ? Round{.end = store::newest_run(db)} : kept;
    while (const auto next = store::next_queued_step(db, org, round.last_served)) {
      if (next->root > round.end) break;
      round.last_served = next->root;
      if (!may_start(next->root)) continue;
      kept = round;
      return next->step;
    }
  }
  return std::nullopt;
}

std::optional<StepKey> Workers::next_step(Database& db, const MayStart& may_start) {
  for (const bool begins_anew : {false, true}) {
    std::string after = begins_anew ? "" : last_served_org_;
    while (const auto org = store::next_queued_org(db, after)) {
      after = *org;
      const auto step = next_step_of(db, after, may_start);
      if (!step) continue;
      last_served_org_ = after;
      return step;
    }
  }
  return std::nullopt;
}

bool Workers::give_out(Transaction& tx) {
  // The last few go only to runs that have none, so that a wide run keeps no other from starting.
  constexpr std::int64_t kWorkersForOneInReserve = 32;
  const std::int64_t unreserved = count_ - count_ / kWorkersForOneInReserve;

  for (std::int64_t busy = store::count_busy_workers(tx.db); busy < count_;) {
    const auto served =
        busy < unreserved ? std::vector<RunKey>() : store::roots_with_workers(tx.db);
    // A backlog may hold the very failure or cancel that withdraws a step.
    const auto next = next_step(tx.db, [&](RunKey root) {
      return !std::ranges::contains(served, root) && !store::has_backlog(tx.db, root);
    });
    if (!next) break;

    const ActiveStep step = active_step(tx, *next);
    if (!read_outputs_ahead(tx, step)) return false;
    launch_command(tx, step);
    // Its files are made on this thread, and its processes then compete with it for the cores.
    constexpr std::int64_t kWorkInLaunch = 24;
    tx.spend(kWorkInLaunch);
    if (step.row.phase == Phase::kRunning) {
      ++busy;
    } else {
      tx.settle();  // Its failure may withdraw steps from the queue, or add some.
    }
    if (!tx.slice_lasts()) return false;
  }
  return true;
}

std::optional<AttemptRecord> find_attempt_named(Database& db, std::string_view attempt_id) {
  return store::find_attempt(db, AttemptId::parse(attempt_id).value_or(AttemptId{}));
}

std::optional<AttemptRecord> find_calling_attempt(Database& db, std::string_view attempt_id) {
  auto attempt = find_attempt_named(db, attempt_id);
  return attempt && attempt->status == AttemptStatus::kRunning ? attempt : std::nullopt;
}

void give_up_worker(Transaction& tx, std::string_view attempt_id) {
  auto attempt = find_calling_attempt(tx.db, attempt_id);
  if (!attempt || !attempt->holds_worker) return;
  attempt->holds_worker = false;
  store::update_attempt(tx.db, *attempt);
}

}  // namespace flow

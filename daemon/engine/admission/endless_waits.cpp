#include "daemon/engine/admission/endless_waits.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/store/waiters.hpp"

namespace flow {
namespace {

/// The step, the one that waits for its run, and so on outwards, each with its run.
std::map<StepKey, RunKey> steps_waiting_for(Database& db, StepKey step) {
  std::map<StepKey, RunKey> steps;
  while (is_set(step) && !steps.contains(step)) {
    const auto run = store::find_run_of_step(db, step);
    if (!run || has_ended(run->status)) break;
    steps[step] = run->key;
    step = is_set(run->parent) ? run->parent_step : run->calling_step;
  }
  return steps;
}

/// Supposes that a step waits, and finds what else then cannot end.
class WaitCircle {
 public:
  WaitCircle(Transaction& tx, StepKey waiter) : tx_(tx) {
    for (const auto& [step, run] : steps_waiting_for(tx.db, waiter)) {
      steps_.insert(step);
      runs_.insert(run);
    }
  }

  bool blocks(const PoolRecord& pool) {
    return visit(pools_, pool.key, [&] {
      return stays_full(store::places_in(tx_.db, pool.key, true, kMostVisits), pool.size,
                        [&](const PlaceRecord& place) { return blocks(place.step); });
    });
  }

  bool blocks(const Budgets& budgets, std::int64_t most) {
    return most > 0 && visit(lines_, budgets.line, [&] {
             return stays_full(slot_holders(tx_.db, budgets), most, [&](const RunId& holder) {
               return blocks(store::find_run(tx_.db, holder).value());
             });
           });
  }

 private:
  /// Past this many the wait is allowed, as the engine's thread must not search for long.
  static constexpr int kMostVisits = 2'000;

  /// To come upon what is being examined is to close a circle.
  template <typename Key, typename Examine>
  bool visit(std::set<Key>& open, const Key& key, Examine examine) {
    if (open.contains(key)) return true;
    if (++visits_ > kMostVisits) return false;
    open.insert(key);
    const bool blocked = examine();
    open.erase(key);
    return blocked;
  }

  template <typename Holders, typename Blocked>
  static bool stays_full(const Holders& holders, std::int64_t size, Blocked is_blocked) {
    std::int64_t spare = std::ssize(holders) - size;
    for (auto holder = holders.begin(); holder != holders.end() && spare >= 0; ++holder) {
      if (!is_blocked(*holder)) --spare;
    }
    return spare >= 0;
  }

  template <typename Awaited>
  bool blocks_any(const std::vector<Awaited>& awaited) {
    return std::ranges::any_of(awaited, [&](const Awaited& one) { return blocks(one); });
  }

  bool blocks(PoolKey pool) { return blocks(store::get_pool(tx_.db, pool)); }

  bool blocks(const WaiterRecord& waiter) {
    const WaitingLine& line = waiter.line;
    const FlowRecord flow = store::get_flow(tx_.db, line.flow);
    return blocks(find_budgets(tx_.db, flow, line.org, line.split),
                  limits_for_waiter(tx_, flow, waiter).max_concurrent_runs);
  }

  bool blocks(StepKey step) {
    return visit(steps_, step, [&] {
      return blocks_any(store::waiters_called_by(tx_.db, step)) ||
             blocks_any(store::runs_called_by(tx_.db, step));
    });
  }

  bool blocks(const RunRecord& run) {
    return visit(runs_, run.key, [&] {
      return blocks_any(store::pools_awaited_by(tx_.db, run.key)) ||
             blocks_any(store::open_steps(tx_.db, run.key, Phase::kRunning)) ||
             blocks_any(
                 store::list_runs(tx_.db, {.org = run.org,
                                           .statuses = {RunStatus::kPending, RunStatus::kRunning},
                                           .parent = run.key,
                                           .limit = kMostChildren}));
    });
  }

  static constexpr std::size_t kMostChildren = 64;

  Transaction& tx_;
  std::set<StepKey> steps_;
  std::set<RunKey> runs_;
  std::set<PoolKey> pools_;
  std::set<WaitingLine> lines_;
  int visits_ = 0;
};

}  // namespace

std::set<RunKey> runs_waiting_for(Database& db, StepKey step) {
  return {std::from_range, steps_waiting_for(db, step) | std::views::values};
}

bool slot_wait_is_endless(Transaction& tx, const Budgets& budgets, std::int64_t most,
                          StepKey caller) {
  return is_set(caller) && WaitCircle(tx, caller).blocks(budgets, most);
}

bool pool_wait_is_endless(Transaction& tx, const PoolRecord& pool, StepKey waiter) {
  return WaitCircle(tx, waiter).blocks(pool);
}

}  // namespace flow

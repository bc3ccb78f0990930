#include "daemon/upkeep/prune.hpp"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <thread>

#include "daemon/base/instant.hpp"
#include "daemon/base/log.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/store/checkpoints.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/summaries.hpp"
#include "daemon/store/unused.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/folders.hpp"
#include "shared/supervisor/log_reader.hpp"

namespace flow {
namespace {

constexpr std::size_t kTreesPlannedAtOnce = 500;
/// How long one transaction works, and so about how long it holds up any other.
constexpr Duration kPruneSlice{3};
/// A busy home's runs expire as often as they ended, and one pass takes many at little more cost.
constexpr Duration kRestBetweenPrunes = std::chrono::minutes(1);
/// As good as for ever, and far from overflowing a time.
constexpr std::int64_t kMostDaysKept = 36'500;

/// A flow may come to have its own `keep_days` at any time.
constexpr Duration kLongestRestFromPruning = std::chrono::hours(1);

Duration keep_time(std::int64_t days) {
  return std::chrono::days(days > 0 ? std::min(days, kMostDaysKept) : kMostDaysKept);
}

/// The standard library's sleep would not count the time that the machine sleeps.
void sleep_until_wall_time(WallTime time) {
  const timespec until{std::chrono::ceil<std::chrono::seconds>(time.time_since_epoch()).count(), 0};
  while (::clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, nullptr) == EINTR) {
  }
}

/// Gives the state that it leaves, and whether there is more to do.
template <typename State, typename Advance>
struct PruneSlice {
  const State& state;
  const Advance& advance;
  Duration length;

  std::pair<State, bool> operator()(Transaction& tx) const {
    const auto deadline = std::chrono::steady_clock::now() + length;
    State next = state;
    bool more = advance(tx.db, next);
    while (more && std::chrono::steady_clock::now() < deadline) more = advance(tx.db, next);
    return {std::move(next), more};
  }
};

struct ReadClock {
  Moment operator()(const Transaction& tx) const { return tx.now; }
};

struct ShrinkFile {
  void operator()(Transaction& tx) const { tx.after_commit(effect::Checkpoint{}); }
};

/// Calls `advance(Database&, State&)` on the writer until it gives false.
template <typename State, typename Advance>
State work_in_slices(Engine& engine, State state, Advance advance) {
  Duration slice = kPruneSlice;
  for (bool more = true; more;) {
    try {
      std::tie(state, more) = engine.submit(PruneSlice<State, Advance>{state, advance, slice});
      slice = kPruneSlice;
      // Or a caller that has waited out one slice would share its commit with the next.
      if (more) std::this_thread::sleep_for(kPruneSlice);
    } catch (const Error&) {
      // On a full disk the engine has now emptied its log, which leaves room for a little more.
      if (std::exchange(slice, Duration::zero()) == Duration::zero()) throw;
    }
  }
  return state;
}

struct DoomedRuns {
  std::vector<RunKey> runs;  ///< Parents before their children.
  std::vector<FiledLog> logs;

  void add_tree(Database& db, const EndedRun& root) {
    const std::vector<RunKey> tree = store::ended_tree(db, root);
    runs.insert(runs.end(), tree.begin(), tree.end());
    for (const RunKey run : tree) {
      std::ranges::move(store::filed_logs(db, run), std::back_inserter(logs));
    }
  }
};

/// Calls `advance(Database&, item)` for each item in turn, and again for as long as it gives true.
template <typename Items, typename Advance>
void work_through(Engine& engine, const Items& items, Advance advance) {
  if (items.empty()) return;
  work_in_slices(engine, items.begin(), [&](Database& db, auto& next) {
    if (!advance(db, *next)) ++next;
    return next != items.end();
  });
}

void remove_state_folders(const std::filesystem::path& home, Readers& readers,
                          const std::vector<RunKey>& hidden) {
  std::vector<std::string> folders;
  readers.read([&](Database& db) {
    for (const RunKey run : hidden) {
      if (auto folder = store::unused_state_folder(db, run)) folders.push_back(std::move(*folder));
    }
  });
  for (const std::string& folder : folders) remove_tree(home / folder);
}

/// Gives how many there were.
std::int64_t delete_doomed_runs(Engine& engine, Readers& readers, const LogFiles& logs,
                                DoomedRuns doomed) {
  const auto hide = [&] {
    work_through(engine, doomed.runs, [](Database& db, RunKey run) {
      store::hide_run(db, run);
      return false;
    });
  };
  // Files go before rows, so that a crash leaves no file without one.
  const auto remove_logs = [&] {
    for (const FiledLog& log : doomed.logs) logs.remove(log.attempt, log.executor);
  };
  try {
    hide();
    remove_logs();
  } catch (const Error&) {
    remove_logs();  // A full disk may have no room even to hide them.
    hide();
  }
  remove_state_folders(engine.home(), readers, doomed.runs);
  std::ranges::reverse(doomed.runs);
  work_through(engine, doomed.runs, store::delete_part_of_run);
  return std::ssize(doomed.runs);
}

/// Whatever the scope, as nobody can see them any more.
std::int64_t finish_half_pruned_runs(Engine& engine, Readers& readers, const LogFiles& logs) {
  DoomedRuns doomed;
  readers.read([&](Database& db) {
    for (const EndedRun& root : store::half_pruned_runs(db)) doomed.add_tree(db, root);
  });
  return delete_doomed_runs(engine, readers, logs, std::move(doomed));
}

Pruned prune_runs(Engine& engine, Readers& readers, const LogFiles& logs, const PruneScope& scope,
                  WallTime now) {
  Pruned pruned{.runs = finish_half_pruned_runs(engine, readers, logs)};
  EndedRun last{.finished_at = WallTime::min()};
  for (bool more = true; more;) {
    DoomedRuns doomed;
    readers.read([&](Database& db) {
      const auto roots = store::ended_runs(db, last, scope.latest(), kTreesPlannedAtOnce);
      more = roots.size() == kTreesPlannedAtOnce;
      for (const EndedRun& root : roots) {
        last = root;
        if (scope.org && scope.org != root.org) continue;
        if (!scope.covers(root.org, root.flow, root.finished_at)) {
          ++pruned.kept_for_flows;
        } else if (root.key_expires > now) {
          ++pruned.kept_for_keys;
          pruned.first_key_expiry = earlier_of(pruned.first_key_expiry, root.key_expires);
        } else {
          doomed.add_tree(db, root);
        }
      }
    });
    pruned.runs += delete_doomed_runs(engine, readers, logs, std::move(doomed));
  }
  return pruned;
}

std::int64_t prune_deliveries(Engine& engine, const PruneScope& scope) {
  const auto advance = [&](Database& db, DeliverySweep& sweep) {
    return store::delete_some_deliveries(db, scope, sweep);
  };
  return work_in_slices(engine, DeliverySweep{}, advance).deleted;
}

void prune_unused(Engine& engine, Readers& readers, const PruneScope& scope) {
  work_in_slices(engine, SignalKey{}, [&](Database& db, SignalKey& last) {
    return store::delete_next_stale_signal(db, scope, last);
  });

  work_through(engine,
               readers.read([&](Database& db) { return store::stale_summaries(db, scope); }),
               [](Database& db, const SummaryKey& key) {
                 store::delete_summary(db, key);
                 return false;
               });
  const Moment now = engine.submit(ReadClock{});
  work_in_slices(engine, std::monostate{}, [&](Database& db, std::monostate&) {
    return store::delete_expired_checkpoint(db, now.wall);
  });
  work_through(engine,
               readers.read([&](Database& db) { return store::stale_admissions(db, scope, now); }),
               store::delete_some_admissions);

  const UnusedVersions versions =
      readers.read([&](Database& db) { return store::unused_versions(db, scope); });
  work_in_slices(engine, VersionSweep{}, [&](Database& db, VersionSweep& sweep) {
    return store::delete_next_version(db, versions, sweep);
  });
}

}  // namespace

std::map<FlowKey, WallTime> own_expiries(Readers& readers, WallTime now) {
  std::map<FlowKey, WallTime> expiries;
  for (const auto& [flow, days] : readers.read(store::own_keep_days))
    expiries[flow] = now - keep_time(days);
  return expiries;
}

Pruned prune_history(Engine& engine, Readers& readers, const LogFiles& logs,
                     const PruneScope& scope, WallTime now) {
  Pruned pruned = prune_runs(engine, readers, logs, scope, now);
  pruned.deliveries = prune_deliveries(engine, scope);
  prune_unused(engine, readers, scope);
  work_in_slices(engine, std::monostate{},
                 [](Database& db, std::monostate&) { return store::release_some_space(db); });
  engine.submit(ShrinkFile{});
  if (pruned.runs + pruned.deliveries > 0) {
    log_event("pruned", {{"runs", pruned.runs}, {"deliveries", pruned.deliveries}});
  }
  return pruned;
}

WallTime prune_expired(Engine& engine, Readers& readers, const LogFiles& logs, Duration keep,
                       WallTime now) {
  const PruneScope scope{.until = now - keep, .own_until = own_expiries(readers, now)};
  if (scope.latest() <= now - keep_time(0)) return now + keep;
  const Pruned pruned = prune_history(engine, readers, logs, scope, now);
  // Such a pass also walks over all that other flows keep, so it is not made often.
  if (!scope.own_until.empty()) return now + kLongestRestFromPruning;
  const std::optional<WallTime> oldest =
      readers.read([&](Database& db) { return store::first_history_after(db, scope.until); });
  // What has yet to end cannot expire before `keep` from now.
  const WallTime next_expiry = std::min(oldest.value_or(now), now) + keep;
  return std::min(next_expiry, pruned.first_key_expiry.value_or(next_expiry));
}

void start_retention(Engine& engine, Readers& readers, const LogFiles& logs, std::int64_t days) {
  const Duration keep = keep_time(days);
  std::thread([&engine, &readers, &logs, keep] {
    while (true) {
      WallTime next{};
      try {
        next = prune_expired(engine, readers, logs, keep, wall_now());
      } catch (const std::exception& error) {
        log_event("prune_failed", {{"message", error.what()}});
      }
      sleep_until_wall_time(
          wall_now() + std::clamp(next - wall_now(), kRestBetweenPrunes, kLongestRestFromPruning));
    }
  }).detach();
}

}  // namespace flow

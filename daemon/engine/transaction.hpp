#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/base/recent.hpp"
#include "daemon/engine/effects.hpp"
#include "daemon/engine/operation.hpp"
#include "daemon/engine/runs/value_cache.hpp"
#include "daemon/store/backlog.hpp"
#include "daemon/store/records.hpp"

namespace flow {

class Attendance;
class Catalog;
class Database;
class Executor;
class Extension;
class Reserve;
class LineAlarms;
class Vault;
struct RunContext;
enum class PoolKey : std::int64_t;

/// What outlives a transaction.
struct EngineState {
  Database& db;
  Catalog& catalog;
  const Vault& vault;
  Reserve& reserve;
  LineAlarms& lines;
  const Attendance& attendance;
  Leases& leases;      ///< Changed only by effects.
  Executor& executor;  ///< A transaction asks only for its traits; the rest are effects.
  std::string home;
  std::string boot_id;
  std::vector<Extension*> extensions;
  RunKey blamed_root{};  ///< The root of the run that is to blame if the present work throws.
  /// By a run's random id, as a row's number can come again after pruning.
  Recent<RunId, RunContext> contexts{std::size_t{4} << 20};
  ValueCache values;

  /// After a rollback.
  void forget_cached() {
    contexts.clear();
    values = {};
  }
};

/// What must hold whatever users do. Where it does not, the run at fault is abandoned.
void invariant(bool holds, const char* what);

/// One command's part of the writer's transaction: all of it is committed, or none. It keeps one
/// copy of each run and step that it reads, so references to them stay valid and agree.
class Transaction {
 public:
  /// `slice` is in the units of Database::work_done.
  Transaction(EngineState& kept, Moment moment, std::int64_t slice);

  EngineState& state;
  Database& db;
  const Vault& vault;
  const Moment now;
  std::set<PoolKey> freed_pools;  ///< Their places are given out as this finishes.
  Effects effects;
  Streak streak;

  void after_commit(Effect action) { effects.actions.push_back(std::move(action)); }
  /// Writes to the daemon's log, if this is committed.
  void log(std::string event, const Json& fields);

  /// Tells those who watch the organization of a change that is no run's: a flow's, a trigger's
  /// or a new delivery.
  void announce_change(const std::string& org) { effects.changes.push_back({.org = org}); }

  RunRecord& run(RunKey key);
  const RunRecord& root_of(const RunRecord& descendant);
  StepRecord& step(StepKey key);
  const Flow& definition(VersionKey version);
  const RunContext& context(const RunRecord& run);
  /// For a value from another run: the secrets in it are masked in this one from now on.
  void mask_secrets_of(const GuardedJson& value, const RunRecord& run);
  void also_mask(const std::vector<std::string>& values, const RunRecord& run);

  /// For a run that has just been inserted.
  RunRecord& adopt(RunRecord run, RunContext context);
  void insert(StepRecord& step);
  /// A run is written when it settles, a step at once.
  void save(const RunRecord& run);
  void save(const StepRecord& step);
  void note_log_growth(const StepRecord& step);

  /// Whether there is room for more work. A loop over members does one, and then goes on only while
  /// this holds, so that no run keeps the engine from the others.
  [[nodiscard]] bool slice_lasts() const;

  /// Counts work on a value that did not pass through the database.
  void spend_on(const JsonText& value);
  /// The same for work that its effects will cause, in the units of Database::work_done.
  void spend(std::int64_t work) { slice_end_ -= work; }

  /// Does the task after all that its top run has yet to do: in this transaction while the slice
  /// lasts, and else in a later one. So a long chain of steps that end at once needs no stack.
  void defer(const Task& task);
  void do_tasks();

  void settle_later(RunKey key) { unsettled_.insert(key); }

  /// Does or stores the tasks, then brings each touched run's status in line with its steps.
  void settle();

  /// Writes a saved run now.
  void flush(const RunRecord& run);
  /// Settles, and gives the effects.
  Effects finish();

  [[nodiscard]] bool touched_runs() const { return !changes_.empty(); }

 private:
  RunChange& change_of(RunKey key);
  void note(const StepRecord& step);
  void store_task(const Task& task);

  std::map<RunKey, RunRecord> runs_;
  std::map<StepKey, StepRecord> steps_;
  std::map<VersionKey, FlowPtr> definitions_;
  std::map<RunKey, std::shared_ptr<const RunContext>> contexts_;
  std::vector<std::shared_ptr<const RunContext>> replaced_contexts_;  ///< Callers may hold them.
  std::map<RunKey, RunChange> changes_;
  std::set<RunKey> unwritten_;
  std::set<RunKey> unsettled_;
  std::deque<Task> tasks_;
  std::map<Task, int> times_deferred_;
  std::int64_t slice_end_;
};

}  // namespace flow

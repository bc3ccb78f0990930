#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/base/recent.hpp"
#include "daemon/engine/changes.hpp"
#include "daemon/engine/operation.hpp"
#include "daemon/store/records.hpp"

namespace flow {

class Catalog;
class Database;
class Executor;
class Extension;
class Reserve;
class SlotQueue;
class Vault;
struct RunContext;

/// What outlives a transaction.
struct EngineState {
  Database& db;
  Catalog& catalog;
  const Vault& vault;
  Reserve& reserve;
  const SlotQueue& waiters;
  Executor& executor;  ///< Only for Transaction::after_commit.
  std::string home;
  std::string boot_id;
  std::vector<Extension*> extensions;
  RunKey blamed_root{};  ///< The root of the run that is to blame if the present work throws.
  // Both go by a run's random id, as a row's number can come again after pruning.
  Recent<RunId, RunContext> contexts{std::size_t{4} << 20};
  Recent<std::pair<RunId, StepKey>, Json> outputs{std::size_t{4} << 20};

  /// After a rollback.
  void forget_cached() {
    contexts.clear();
    outputs.clear();
  }
};

/// What a command leaves to be done once it is committed.
struct Effects {
  std::vector<std::function<void()>> actions;
  std::vector<std::function<void()>>
      clean_ups;  ///< After the actions, so that none delays a start.
  std::vector<RunChange> changes;
  std::vector<BudgetKey> freed_slots;
  bool limits_changed = false;
};

/// One command's part of the writer's transaction: all of it is committed, or none. It keeps one
/// copy of each run and step that it reads, so references to them stay valid and agree.
class Transaction {
 public:
  Transaction(EngineState& kept, Moment moment)
      : state(kept), db(kept.db), vault(kept.vault), now(moment) {}

  EngineState& state;
  Database& db;
  const Vault& vault;
  const Moment now;
  Arrival arrival;  ///< Of the caller.
  Effects effects;

  void after_commit(std::function<void()> action) { effects.actions.push_back(std::move(action)); }
  /// Writes to the daemon's log, if this is committed.
  void log(std::string event, Json fields);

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

  /// Runs `work` later in this command, so a long chain of steps that end at once needs no stack.
  void defer(std::function<void()> work) { deferred_.push_back(std::move(work)); }
  /// Does the deferred work, then brings each touched run's status in line with its steps.
  void settle();
  /// Writes a saved run now.
  void flush(const RunRecord& run);
  /// Settles, and gives the effects.
  Effects finish();

  /// Bounds a recursion that fans out with no command in between. False past the bound.
  static constexpr std::size_t kMaxChildRunsAtOnce = 20'000;
  bool count_child_run() { return ++child_runs_ <= kMaxChildRunsAtOnce; }
  /// The same for groups within groups.
  static constexpr std::size_t kMaxMembersAtOnce = 250'000;
  bool count_members(std::size_t count) { return (members_ += count) <= kMaxMembersAtOnce; }

  [[nodiscard]] bool touched_runs() const { return !changes_.empty(); }

 private:
  RunChange& change_of(RunKey key);
  void note(const StepRecord& step);

  std::map<RunKey, RunRecord> runs_;
  std::map<StepKey, StepRecord> steps_;
  std::map<VersionKey, FlowPtr> definitions_;
  std::map<RunKey, std::shared_ptr<const RunContext>> contexts_;
  std::vector<std::shared_ptr<const RunContext>> replaced_contexts_;  ///< Callers may hold them.
  std::map<RunKey, RunChange> changes_;
  std::set<RunKey> unwritten_;
  std::set<RunKey> unsettled_;
  std::deque<std::function<void()>> deferred_;
  std::size_t child_runs_ = 0;
  std::size_t members_ = 0;
};

}  // namespace flow

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/deliveries.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

class Database;

struct PruneScope {
  std::optional<std::string> org;  ///< Without one, all.
  WallTime until{};                ///< What ended later stays.
  std::map<FlowKey, WallTime>
      own_until;  ///< Instead of that, for flows with their own `keep_days`.

  [[nodiscard]] bool covers(const std::string& owner, FlowKey flow, WallTime time) const;
  /// The latest time that it may cover.
  [[nodiscard]] WallTime latest() const;
};

/// A run that is no child, and so the root of a tree.
struct EndedRun {
  RunKey key{};
  WallTime finished_at{};
  std::string org;
  std::optional<WallTime> key_expires;  ///< Its idempotency key's.
  FlowKey flow{};
};

/// How far the deletion of deliveries has come.
struct DeliverySweep {
  WallTime created_at = WallTime::min();
  DeliveryKey key{};
  std::int64_t deleted = 0;
};

struct FiledLog {
  AttemptId attempt;
  ExecutorKind executor = ExecutorKind::kLocal;
};

}  // namespace flow

namespace flow::store {

/// The flows whose current version has `keep_days`.
std::map<FlowKey, std::int64_t> own_keep_days(Database& db);

/// The next ones after `after`, in the order of their ends.
std::vector<EndedRun> ended_runs(Database& db, const EndedRun& after, WallTime until,
                                 std::size_t limit);
/// The roots that an interrupted prune has left hidden.
std::vector<EndedRun> half_pruned_runs(Database& db);
/// The root and its children, each after its parent. Empty while any of them is in flight.
std::vector<RunKey> ended_tree(Database& db, const EndedRun& root);
/// The logs that are not in the database.
std::vector<FiledLog> filed_logs(Database& db, RunKey run);

/// The $FLOW_STATE_DIR of a hidden run, unless a run that stays has it too.
std::optional<std::string> unused_state_folder(Database& db, RunKey run);

/// From now on no look-up or list finds it. Hide a run before its children, and before any of it is
/// deleted.
void hide_run(Database& db, RunKey run);

// Each of these does a small, bounded piece of work, and gives whether there may be more.

/// The run's own row goes last, so that a later prune finishes what a crash cut short.
bool delete_part_of_run(Database& db, RunKey run);
/// Gives the disk back some of the file's unused pages.
bool release_some_space(Database& db);
/// With their payloads, but none that is still owed.
bool delete_some_deliveries(Database& db, const PruneScope& scope, DeliverySweep& sweep);

/// The first time after `time` at which a run ended or a delivery was made.
std::optional<WallTime> first_history_after(Database& db, WallTime time);

}  // namespace flow::store

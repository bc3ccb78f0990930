#pragma once

#include <optional>

#include "daemon/store/flows.hpp"
#include "daemon/store/records.hpp"

namespace flow {

class Transaction;
struct AppliedFlow;

/// Work that shares the engine's thread and transactions, of which the engine knows nothing.
/// Any call may be rolled back, so keep state in the database, or use `end_committed`.
class Extension {
 public:
  virtual ~Extension() = default;

  /// Asked at the end of every batch, so it must be cheap.
  virtual std::optional<WallTime> next_due(Database& /*db*/) { return std::nullopt; }
  /// Once that time has come. It may leave some for the next batch.
  virtual void run_due(Transaction& /*tx*/) {}

  /// For an approval or a signal.
  virtual void step_waits(Transaction& /*tx*/, const StepRecord& /*step*/) {}

  /// Children too. The run's slot is free by now.
  virtual void run_ended(Transaction& /*tx*/, const RunRecord& /*run*/) {}
  /// The same, once that is on disk.
  virtual void end_committed(const RunRecord& /*run*/) {}

  /// A run limit has held back this run, which does not exist. No commit follows.
  virtual void run_refused(const RunRecord& /*run*/, const std::string& /*limit*/) {}
  /// A request that waited has become this run, or has ended as its status says.
  virtual void left_line(Transaction& /*tx*/, const RunRecord& /*request*/) {}

  /// `before` is the version that was applied until now, if any. It may add to `reply`.
  virtual void flow_applied(Transaction& /*tx*/, const FlowRecord& /*flow*/, VersionKey /*before*/,
                            AppliedFlow& /*reply*/) {}
  virtual void flow_deleted(Transaction& /*tx*/, const FlowRecord& /*flow*/) {}
};

}  // namespace flow

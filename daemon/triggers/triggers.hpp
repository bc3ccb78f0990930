#pragma once

#include <string>
#include <vector>

#include "daemon/engine/clock.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/triggers/trigger.hpp"
#include "shared/protocol/home.hpp"

namespace flow {

/// Ties triggers into the engine. It keeps no state but the time of its start.
class Triggers final : public Extension {
 public:
  Triggers(Home home, bool listening, const Clock& clock)
      : home_(std::move(home)), listening_(listening), clock_(clock), started_(clock.wall()) {}

  /// What would keep a new trigger of this kind from firing. Safe from any thread.
  [[nodiscard]] std::vector<std::string> notices_for(TriggerKind kind) const;

  std::optional<WallTime> next_due(Database& db) override;
  void run_due(Transaction& tx) override;
  void step_waits(Transaction& tx, const StepRecord& step) override;
  void run_ended(Transaction& tx, const RunRecord& run) override;
  void left_line(Transaction& tx, const RunRecord& request) override;
  void flow_applied(Transaction& tx, const FlowRecord& flow, VersionKey before,
                    AppliedFlow& reply) override;
  void flow_deleted(Transaction& tx, const FlowRecord& flow) override;

 private:
  Home home_;
  bool listening_;
  const Clock& clock_;
  WallTime started_;
};

/// Whether a schedule or a retry needs the daemon to stay.
bool anything_scheduled(Database& db);

}  // namespace flow

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "daemon/engine/transaction.hpp"

namespace flow {

/// Bounds the commands that run at once. Organizations take free workers in turn, and so do the top
/// runs of each.
class Workers {
 public:
  explicit Workers(std::int64_t count) : count_(count) {}

  /// Starts queued steps while workers are free. False where the slice ended first.
  bool give_out(Transaction& tx);

 private:
  using MayStart = std::function<bool(RunKey root)>;

  /// One pass over an organization's runs. It ends with the runs that there were at its start, or
  /// a stream of new ones would keep the old from their next turn.
  struct Round {
    RunKey last_served{};
    RunKey end{};
  };

  std::optional<StepKey> next_step(Database& db, const MayStart& may_start);
  std::optional<StepKey> next_step_of(Database& db, const std::string& org,
                                      const MayStart& may_start);

  std::int64_t count_;
  std::string last_served_org_;
  std::map<std::string, Round> rounds_;
};

/// The attempt that $FLOW_ATTEMPT_ID names, if it is one of this home's.
std::optional<AttemptRecord> find_attempt_named(Database& db, std::string_view attempt_id);
/// The same, if it still runs.
std::optional<AttemptRecord> find_calling_attempt(Database& db, std::string_view attempt_id);

/// A step that waits for another run gives up its worker, or the two could wait for each other.
void give_up_worker(Transaction& tx, std::string_view attempt_id);

}  // namespace flow

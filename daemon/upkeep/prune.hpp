#pragma once

#include <cstdint>
#include <optional>

#include "daemon/store/pruning.hpp"

namespace flow {

class Engine;
class LogFiles;
class Readers;

struct Pruned {
  std::int64_t runs = 0;  ///< Children too.
  std::int64_t deliveries = 0;
  std::int64_t kept_for_keys = 0;  ///< Old enough, but an idempotency key still names them.
  std::optional<WallTime> first_key_expiry;
  std::int64_t kept_for_flows = 0;  ///< By their flow's own `keep_days`.
};

/// For each flow with its own `keep_days`, the time until which its history has expired.
std::map<FlowKey, WallTime> own_expiries(Readers& readers, WallTime now);

/// Deletes whole trees of runs with their logs, then deliveries and what is left unused, and
/// shrinks the file. It works in many short transactions and waits for each, so call it from a
/// thread other than the engine's. Throws Error or StorageError.
Pruned prune_history(Engine& engine, Readers& readers, const LogFiles& logs,
                     const PruneScope& scope, WallTime now);

/// Prunes what ended `keep` or longer before `now`, or as its flow says, and gives the time at
/// which more will have.
WallTime prune_expired(Engine& engine, Readers& readers, const LogFiles& logs, Duration keep,
                       WallTime now);

/// Does that on a thread of its own, which sleeps in between and ends with the process.
/// Zero days is for ever.
void start_retention(Engine& engine, Readers& readers, const LogFiles& logs, std::int64_t days);

}  // namespace flow

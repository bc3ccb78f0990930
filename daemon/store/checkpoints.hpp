#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/blob.hpp"
#include "shared/protocol/checkpoint.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

class Database;

/// A success of `flowctl once`.
struct CheckpointRecord {
  Blob id;       ///< A fingerprint of the key and of who shares it.
  Blob command;  ///< A fingerprint too, as arguments may hold a password.
  CheckpointView shown;
  Blob sealed_stdout;

  std::optional<WallTime> expires;  ///< Only outside a run.
  std::optional<RunKey> run;        ///< The one that stored it, with which it is pruned.
  std::optional<RunId>
      first_run;  ///< The run that that one is a retry of, at any remove, or itself.
};

namespace store {

/// With only `command`, `shown.created_at`, `sealed_stdout` and `expires`.
std::optional<CheckpointRecord> find_checkpoint(Database& db, const Blob& id);
void put_checkpoint(Database& db, const CheckpointRecord& checkpoint);
bool delete_checkpoint(Database& db, const Blob& id);

/// Oldest first, and no more than a reply has room for.
std::vector<CheckpointView> checkpoints_since(Database& db, const RunId& first_run);

// A row may be large, so these delete one, and give whether there was one.
bool delete_expired_checkpoint(Database& db, WallTime now);
bool delete_checkpoint_of_run(Database& db, RunKey run);

}  // namespace store
}  // namespace flow

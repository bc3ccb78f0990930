#pragma once

#include <string>

#include "shared/protocol/fields.hpp"

// What `flowctl once` stores.

namespace flow {

inline constexpr std::size_t kMaxCheckpointKeyBytes = 1024;
inline constexpr std::size_t kMaxCheckpointOutputBytes = std::size_t{8} << 20;

/// As its run lists it.
struct CheckpointView {
  std::string key;
  std::string step;
  WallTime created_at{};
  std::int64_t stdout_bytes = 0;
  FLOW_FIELDS(key, step, created_at, stdout_bytes)
};

/// What a key means to the one who asks.
struct CheckpointState {
  std::string id;  ///< The same for all who share the key. Safe as a file name.
  std::optional<std::string> stdout_base64;  ///< Nothing where no success is stored.
  FLOW_FIELDS(id, stdout_base64)
};

struct ForgottenCheckpoint {
  bool deleted = false;  ///< False where there was none.
  FLOW_FIELDS(deleted)
};

}  // namespace flow

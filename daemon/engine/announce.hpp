#pragma once

#include <string>

#include "daemon/engine/transaction.hpp"

namespace flow {

/// Tells those who watch the organization of a change that is no run's: a flow's, a trigger's or a
/// new delivery.
inline void announce_change(Transaction& tx, const std::string& org) {
  tx.effects.changes.push_back({.org = org});
}

}  // namespace flow

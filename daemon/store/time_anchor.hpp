#pragma once

#include <optional>
#include <string>

#include "daemon/base/instant.hpp"

namespace flow {

class Database;

/// Ties Instant to the machine's clocks.
struct TimeAnchor {
  std::string boot_id;
  Instant boot{};    ///< The Instant at which that boot's uptime was zero.
  Instant epoch{};   ///< The Instant at which the wall clock, as last seen, was zero.
  Instant latest{};  ///< No later boot starts before this.
};

}  // namespace flow

namespace flow::store {

std::optional<TimeAnchor> find_anchor(Database& db);
void put_anchor(Database& db, const TimeAnchor& anchor);

}  // namespace flow::store

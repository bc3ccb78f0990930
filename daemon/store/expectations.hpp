#pragma once

#include <optional>
#include <vector>

#include "shared/base/time.hpp"
#include "shared/protocol/ids.hpp"

// When each flow with `expect_success_seconds` becomes overdue.
namespace flow {

class Database;

struct OverdueFlow {
  FlowKey flow{};
  Duration period{};
  std::optional<WallTime> last_success;  ///< Since it has been expected.
};

namespace store {

/// A new one counts from now. Stating the same period again changes nothing, and zero ends it.
void expect_success(Database& db, FlowKey flow, Duration period, WallTime now);
/// Writes nothing for a flow of which none is expected.
void note_success(Database& db, FlowKey flow, WallTime now);

std::optional<WallTime> next_overdue_time(Database& db);
/// Gives each only once, until its next success.
std::vector<OverdueFlow> take_overdue_flows(Database& db, WallTime now, std::size_t limit);

}  // namespace store
}  // namespace flow

#pragma once

#include <string>

#include "daemon/store/drains.hpp"

// Beginning and ending a drain. `admit` is what keeps to it.
namespace flow {

class Transaction;

/// Where there is one of that organization and flow already, it only takes a new reason. `asker` is
/// the organization that asks.
DrainRecord begin_drain(Transaction& tx, DrainRecord wanted, const std::string& asker);

/// Ends that of the same organization and flow. False where there was none.
bool end_drain(Transaction& tx, const DrainRecord& wanted, const std::string& asker);

/// What a caller that it refuses is told.
std::string describe_drain(const DrainRecord& drain);

}  // namespace flow

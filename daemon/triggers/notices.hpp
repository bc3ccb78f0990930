#pragma once

#include <string>
#include <vector>

#include "daemon/triggers/trigger.hpp"

namespace flow {

/// What its owner should hear now, and not when it fires: why its runs could not start as things
/// stand, and what its schedule means where that may surprise.
std::vector<std::string> trigger_notices(Transaction& tx, const Trigger& trigger);

}  // namespace flow

#pragma once

#include <string_view>

#include "daemon/store/deliveries.hpp"
#include "daemon/triggers/trigger.hpp"
#include "shared/protocol/triggers.hpp"

// Triggers and deliveries as docs/triggers.md gives them.
namespace flow {

Json trigger_json(Database& db, const TriggerRecord& row);
/// With the secret, where that is new.
Json trigger_json(Database& db, const Trigger& trigger);

DeliveryView delivery_view(Database& db, const DeliveryRecord& delivery);

/// Throws Error.
DeliveryOutcome parse_delivery_outcome(std::string_view name);

}  // namespace flow

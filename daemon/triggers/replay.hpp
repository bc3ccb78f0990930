#pragma once

#include <string>

#include "daemon/triggers/firing.hpp"

namespace flow {

/// Throws Error (404), also for another organization's.
DeliveryRecord find_delivery(Database& db, const std::string& org, const std::string& id);

/// Fires the delivery's trigger again, whatever its filters say and even if it is paused. An event
/// that nobody took goes to today's subscribers, and the first to fail or else to start is given.
Firing replay_delivery(Transaction& tx, DeliveryRecord original);

}  // namespace flow

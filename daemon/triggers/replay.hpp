#pragma once

#include <string>

#include "daemon/triggers/firing.hpp"

namespace flow {

/// Throws Error (404), also for another organization's.
DeliveryRecord find_delivery(Database& db, const std::string& org, const std::string& id);

/// Fires the delivery's trigger again, whatever its filters say and even if it is paused. An event
/// that nobody took goes to today's subscribers, and the first to fail or else to start is given.
Firing replay_delivery(Transaction& tx, DeliveryRecord original);

/// Those that fit the filter, were made from `since` on, and have had no run by any replay, resend
/// or backfill. Oldest first, and each message or slot once. For a reader. Throws Error for too
/// many.
std::vector<DeliveryRecord> deliveries_to_replay(Database& db, DeliveryFilter filter,
                                                 WallTime since);

/// For one of those. Throws an Error with the code "already_run" where it has had a run by now. A
/// refusal is thrown too, and so leaves no record, as the caller is going to ask again.
Firing replay_if_owed(Transaction& tx, const DeliveryRecord& original);

}  // namespace flow

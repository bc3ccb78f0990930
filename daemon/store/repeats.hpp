#pragma once

#include <string>
#include <vector>

#include "daemon/store/deliveries.hpp"
#include "daemon/store/records.hpp"

// What has been done again, so that nobody does it a third time unawares.
namespace flow::store {

/// The ids of the runs that retry this one, oldest first.
std::vector<std::string> retries_of(Database& db, const RunId& run);

/// The ids of the runs of the same firing that other deliveries started: the first one, and its
/// replays at any depth. Oldest first.
std::vector<std::string> other_runs_of(Database& db, const DeliveryRecord& delivery);

}  // namespace flow::store

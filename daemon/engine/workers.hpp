#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "daemon/engine/transaction.hpp"

namespace flow {

bool any_step_queued(Database& db);

/// Starts queued steps while workers are free, one for each organization in turn.
void give_out_workers(Transaction& tx, std::int64_t workers, std::string& last_served_org);

/// The running attempt that $FLOW_ATTEMPT_ID names, if it is one of this home's.
std::optional<AttemptRecord> find_calling_attempt(Database& db, std::string_view attempt_id);

/// A step that waits for another run gives up its worker, or the two could wait for each other.
void give_up_worker(Transaction& tx, std::string_view attempt_id);

}  // namespace flow

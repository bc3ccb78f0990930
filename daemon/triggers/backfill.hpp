#pragma once

#include <optional>
#include <string>

#include "daemon/store/flows.hpp"
#include "daemon/triggers/trigger.hpp"
#include "shared/protocol/triggers.hpp"

// Running a schedule's past slots on request. Everything here throws Error.
namespace flow {

/// The flow's cron trigger with that id or name, or else its only one.
Trigger find_schedule(Database& db, const std::string& org, const FlowRecord& flow,
                      const std::optional<std::string>& wanted);

/// From `from` on and before `to`, oldest first, and none that is yet to come.
SlotList list_slots(Database& db, const Trigger& schedule, const std::string& from,
                    const std::string& to, WallTime now);

/// Whether a run for it has succeeded or is in flight.
bool is_slot_taken(Database& db, const Trigger& schedule, WallTime slot);

/// Starts a run for it, unless one is in flight, or one has succeeded and `again` is not set.
SlotView backfill_slot(Transaction& tx, const Trigger& schedule, const std::string& slot,
                       bool again);

}  // namespace flow

#pragma once

#include <optional>
#include <string>

#include "daemon/store/deliveries.hpp"
#include "daemon/triggers/trigger.hpp"
#include "shared/base/error.hpp"

namespace flow {

struct RunRequest;

struct Firing {
  DeliveryRecord delivery;
  std::optional<Error> error;  ///< Why no run began, where one should have.

  bool found_paused = false;  ///< It would have fired, so the message may be sent again.

  /// Its run has started, or is queued.
  [[nodiscard]] bool accepted() const { return delivery.run_id.has_value(); }
  [[nodiscard]] bool refused() const { return delivery.outcome == DeliveryOutcome::kRefused; }
  /// A run limit or a full disk stood in the way, and both pass.
  [[nodiscard]] bool may_succeed_later() const { return refused() || delivery.status == 503; }
};

RunRequest run_request_for(Transaction& tx, const Trigger& trigger, const Cause& cause, Json input);
/// Asks admission for a run. A start is noted on the trigger, but the delivery is not stored.
Firing try_to_start(Transaction& tx, Trigger& trigger, const Cause& cause, const Json& payload);

/// Stores the delivery, and sends the flow.trigger.* event for its outcome, if there is one.
void record_firing(Transaction& tx, Firing& firing);

/// Both of the above.
Firing fire(Transaction& tx, Trigger& trigger, const Cause& cause, const Json& payload);

/// Brings the delivery of a request that was queued up to date, if a trigger made it.
void settle_queued_delivery(Transaction& tx, const RunRecord& request);
/// Records a schedule's firing, and logs it where its run could not start.
void record_slot_firing(Transaction& tx, Firing& firing);

/// Stores a delivery that says why a run was not even asked for.
Firing pass_over(Transaction& tx, const Trigger& trigger, const Cause& cause,
                 DeliveryOutcome outcome, std::string message);

/// The same for a schedule that can no longer be read.
void record_broken_schedule(Transaction& tx, const TriggerRecord& row, const Error& error);

/// Why the trigger does not take a message; nothing if it does.
std::optional<std::string> reason_to_ignore(const Trigger& trigger, const Json& payload);

/// Fires, unless the trigger ignores the message or the caller has a `reason` to.
Firing offer_to(Transaction& tx, Trigger& trigger, const Cause& cause, const Json& payload,
                const std::optional<std::string>& reason = std::nullopt);

}  // namespace flow

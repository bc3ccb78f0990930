#pragma once

#include "daemon/store/deliveries.hpp"
#include "daemon/store/records.hpp"

// The flow.* events. With no subscriber, each costs one look into an index and writes nothing.
namespace flow {

class Transaction;
struct OverdueFlow;

void announce_run_end(Transaction& tx, const RunRecord& run);
void announce_wait(Transaction& tx, const StepRecord& step);
void announce_overdue(Transaction& tx, const OverdueFlow& overdue);
/// Where it was refused, failed or missed.
void announce_delivery(Transaction& tx, const DeliveryRecord& delivery);

/// For a delivery whose `retry_at` has come.
void retry_built_in_event(Transaction& tx, DeliveryRecord owed);

}  // namespace flow

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/records.hpp"
#include "shared/base/time.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

class Database;

enum class DeliveryKey : std::int64_t {};
enum class PayloadKey : std::int64_t {};

/// The numbers are stored: never change one.
enum class DeliveryOutcome : std::uint8_t {
  kStarted = 0,
  kRefused = 1,
  kFailed = 2,
  kMissed = 3,
  kIgnored = 4,
  kUnmatched = 5,
  kQueued = 6,  ///< Until its request leaves the waiting line.
  kSuperseded = 7,
  kCancelled = 8,
};

/// Why a trigger fires.
struct Cause {
  std::optional<std::string> event;
  std::optional<std::string> event_id;  ///< The sender's.
  std::optional<std::string> receipt_id;
  std::optional<WallTime> scheduled_at;
  std::optional<DeliveryKey> replay_of;
  std::int64_t event_depth = 0;  ///< How many flow.* events led here, this one included.
  std::optional<PayloadKey> payload;
};

struct DeliveryRecord {
  DeliveryKey key{};
  std::string org;
  WallTime created_at{};
  std::string kind;
  std::optional<std::string> trigger_id;  ///< None for an event that no trigger takes.
  std::optional<std::string> trigger_name;
  FlowKey flow{};
  std::optional<std::string> flow_name;
  Cause cause;
  DeliveryOutcome outcome = DeliveryOutcome::kStarted;
  int status = 0;
  std::optional<RunId> run_id;

  std::string message;
  std::optional<WallTime> retry_at;  ///< For a built-in event that is still owed.
};

struct DeliveryFilter {
  std::string org;
  std::optional<FlowKey> flow;
  std::optional<std::string> trigger_id;
  std::optional<DeliveryOutcome> outcome;
  std::optional<DeliveryKey> before;
  std::size_t limit = 0;
};

}  // namespace flow

namespace flow::store {

PayloadKey insert_payload(Database& db, const GuardedJson& payload);
/// "{}" for none.
GuardedJson get_payload(Database& db, std::optional<PayloadKey> key);

Blob sealed_payload(Database& db, std::optional<PayloadKey> key);

void insert_delivery(Database& db, DeliveryRecord& delivery);
void update_delivery(Database& db, const DeliveryRecord& delivery);
std::optional<DeliveryRecord> find_delivery(Database& db, DeliveryKey key);
std::optional<DeliveryRecord> find_queued_delivery(Database& db, const RunId& request);
/// Newest first.
std::vector<DeliveryRecord> list_deliveries(Database& db, const DeliveryFilter& filter);

/// Whether its trigger has had a run for its payload, by a first firing or a replay.
bool has_taken_payload(Database& db, const DeliveryRecord& delivery);

std::optional<WallTime> next_delivery_retry(Database& db);
std::vector<DeliveryRecord> due_deliveries(Database& db, WallTime now, std::size_t limit);

/// The ids of the runs of the same firing that other deliveries started: the first one, and its
/// replays at any depth. Oldest first.
std::vector<std::string> other_runs_of(Database& db, const DeliveryRecord& delivery);

}  // namespace flow::store

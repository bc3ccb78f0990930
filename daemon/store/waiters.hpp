#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/base/instant.hpp"
#include "shared/protocol/ids.hpp"

// The requests that wait for a slot. What a request would run is a row of `runs` with the status
// kQueued, which nothing counts or lists as a run. Its place in line is a row here.
namespace flow {

class Database;

/// Grows with each arrival.
enum class WaiterKey : std::int64_t {};

/// Those who wait for one flow, in one organization, with one value of `run_limits.key`.
struct WaitingLine {
  FlowKey flow{};
  std::string org;
  std::optional<std::string> split;
  /// A trigger's id, where these wait out its `debounce_seconds` and have yet to ask for a slot.
  std::string debounced_by;

  auto operator<=>(const WaitingLine&) const = default;
};

struct WaiterRecord {
  WaiterKey key{};
  RunKey request{};
  RunId id;
  WaitingLine line;
  std::string limit_key;  ///< The `run_limits.key` that gave `line.split`.
  bool attached = false;  ///< It leaves the line when its caller goes.
  std::string asked_by;
  std::string request_key;  ///< What a resend of an attached request is known by.
  StepKey calling_step{};   ///< The step whose command waits for it.
  /// It named the flow and no version, so it runs the version that is current at its turn.
  bool follows_current = false;
  std::string defaulted_inputs;  ///< A JSON list of the inputs that its caller left out.
  std::optional<std::string> retry_from;
  std::optional<std::string> idempotency_key;
  Instant not_before{};

  // What held it back when it was last asked.
  std::string limit;
  std::optional<WallTime> allowed_at;
};

namespace store {

void insert_waiter(Database& db, WaiterRecord& waiter);
void update_waiter(Database& db, const WaiterRecord& waiter);
void delete_waiter(Database& db, WaiterKey key);
std::optional<WaiterRecord> find_waiter(Database& db, RunKey request);
std::optional<WaiterRecord> find_waiter(Database& db, const RunId& request);
std::vector<WaiterRecord> waiters_called_by(Database& db, StepKey step);

/// In order of arrival.
std::vector<WaiterRecord> waiters_in(Database& db, const WaitingLine& line);
std::optional<WaiterRecord> first_waiter(Database& db, const WaitingLine& line);
std::int64_t count_waiters(Database& db, const WaitingLine& line);
/// Those that wait with no caller.
std::int64_t count_stored_waiters(Database& db, const WaitingLine& line);
std::int64_t count_waiters(Database& db, const std::string& org);
bool anyone_waits(Database& db);
std::vector<WaitingLine> waiting_lines(Database& db);
void move_waiters(Database& db, FlowKey from, FlowKey to);

/// In order of arrival.
std::vector<WaiterRecord> list_waiters(Database& db, const std::string& org,
                                       std::optional<FlowKey> flow, WaiterKey after,
                                       std::size_t limit);
/// From 1.
std::int64_t position_of(Database& db, const WaiterRecord& waiter);

}  // namespace store
}  // namespace flow

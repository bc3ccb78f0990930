#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/blob.hpp"
#include "shared/base/time.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

class Database;

enum class TriggerKey : std::int64_t {};

struct TriggerRecord {
  TriggerKey key{};
  std::string id;
  std::string org;  ///< Which for a shared flow is not the flow's.
  FlowKey flow{};
  std::string flow_name;  ///< As `org` names it.
  std::optional<std::string> name;
  WallTime created_at{};

  std::string spec;       ///< JSON that parse_trigger reads.
  bool declared = false;  ///< In the flow's file, so that applying it may change or remove this.
  bool paused = false;
  std::optional<std::string> event;  ///< The type that it subscribes to.
  std::optional<WallTime> next_run_at;
  std::optional<WallTime> planned_at;  ///< What the clock read when a cron slot was chosen.
  /// Under `catch_up: all`, the oldest slot that is yet to start. `next_run_at` is then when to
  /// try.
  std::optional<WallTime> owed_slot;
  std::optional<WallTime> last_run_at;
  std::optional<RunId> last_run_id;
  std::optional<Blob> secret;  ///< Sealed, as is the next.
  std::optional<Blob> old_secret;
  WallTime old_secret_until{};
};

}  // namespace flow

namespace flow::store {

void insert_trigger(Database& db, TriggerRecord& trigger);
void update_trigger(Database& db, const TriggerRecord& trigger);
void delete_trigger(Database& db, TriggerKey key);
// These three are about those of every organization.
bool has_triggers(Database& db, FlowKey flow);
void move_triggers(Database& db, FlowKey from, FlowKey to, const std::string& new_name);
void delete_triggers(Database& db, FlowKey flow);

std::optional<TriggerRecord> find_trigger(Database& db, const std::string& id);
std::optional<TriggerRecord> find_trigger(Database& db, const std::string& org, FlowKey flow,
                                          const std::string& name);
std::vector<TriggerRecord> triggers_named(Database& db, const std::string& org,
                                          const std::string& name);
/// Oldest first.
std::vector<TriggerRecord> list_triggers(Database& db, const std::string& org,
                                         std::optional<FlowKey> flow);
std::vector<TriggerRecord> event_subscribers(Database& db, const std::string& org,
                                             const std::string& event);

/// Makes the schedules that owe slots due now: a flow's, or all.
void wake_schedules_behind(Database& db, std::optional<FlowKey> flow, WallTime now);
/// These two leave out paused triggers.
std::optional<WallTime> next_trigger_time(Database& db);
std::vector<TriggerRecord> due_triggers(Database& db, WallTime now, std::size_t limit);

std::vector<TriggerRecord> triggers_planned_after(Database& db, WallTime time, std::size_t limit);

}  // namespace flow::store

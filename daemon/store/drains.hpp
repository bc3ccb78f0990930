#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/records.hpp"

namespace flow {

class Database;

enum class DrainKey : std::int64_t {};

/// While it lasts, no new run that it covers is admitted.
struct DrainRecord {
  DrainKey key{};
  std::string org;  ///< Empty for every organization.
  FlowKey flow{};   ///< None for every flow.
  std::string flow_name;
  WallTime since{};
  std::string reason;
};

struct DrainedRuns {
  std::int64_t count = 0;
  std::vector<RunKey> oldest;
};

namespace store {

void insert_drain(Database& db, DrainRecord& drain);
void update_drain(Database& db, const DrainRecord& drain);
void delete_drain(Database& db, DrainKey key);
void move_drains(Database& db, FlowKey from, FlowKey to, const std::string& new_name);
/// The organization's own, and any of every organization. Oldest first.
std::vector<DrainRecord> drains_of(Database& db, const std::string& org);
/// The widest that covers the flow. One of a namesake does, as that may be the same flow.
std::optional<DrainRecord> drain_covering(Database& db, const std::string& org, FlowKey flow);

/// The top runs in flight that it covers, less `except`, and with an `org` only that one's.
DrainedRuns drained_runs(Database& db, const DrainRecord& drain,
                         const std::optional<std::string>& org, RunKey except = {});

}  // namespace store
}  // namespace flow

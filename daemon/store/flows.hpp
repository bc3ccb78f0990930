#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/blob.hpp"
#include "shared/base/time.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

class Database;

/// A deleted flow keeps its row, and with it its history and its budgets.
struct FlowRecord {
  FlowKey key{};
  std::string org;
  std::string name;
  std::string project;  ///< Empty where it is unknown.
  VersionKey current_version{};
  VersionKey
      stated_version{};  ///< The current one as its file had it, before any limit was pinned.
  bool applied = false;
  bool deleted = false;
  std::string source;  ///< An encoded Source, as applied.
  Blob baseline;       ///< A sealed Caller, for runs that no local flowctl starts.
  // Members of `run_limits` as JSON, or empty.
  std::string pinned_limits;
  std::string exec_limits;  ///< What `flowctl exec` last stated for this name.
};

struct VersionRecord {
  VersionKey key{};
  FlowKey flow{};
  std::int64_t number = 0;
  Blob digest;  ///< Of its definition.
  WallTime created_at{};
  std::string source;  ///< An encoded Source, as last stored.
};

}  // namespace flow

namespace flow::store {

void insert_flow(Database& db, FlowRecord& flow);
void update_flow(Database& db, const FlowRecord& flow);
FlowRecord get_flow(Database& db, FlowKey key);
/// Of every project, and deleted ones too.
std::vector<FlowRecord> flows_named(Database& db, const std::string& org, const std::string& name);
/// The others that may be this flow, as they have its name and one of the two has no known
/// project. They share its budget and its pinned limits.
std::vector<FlowRecord> namesakes(Database& db, const FlowRecord& flow);
/// Those that were stored before flows had projects.
std::vector<FlowRecord> flows_with_no_project_yet(Database& db);
std::vector<FlowRecord> flows_applied_from(Database& db, const std::string& org,
                                           const std::string& path);
std::vector<FlowRecord> list_flows(Database& db, const std::string& org);

/// Gives the version its key and the flow's next number.
void insert_version(Database& db, VersionRecord& version, const std::string& definition_json);
void update_version(Database& db, const VersionRecord& version);
VersionRecord get_version(Database& db, VersionKey key);
std::optional<VersionRecord> find_version(Database& db, FlowKey flow, std::int64_t number);
std::optional<VersionRecord> find_version(Database& db, FlowKey flow, const Blob& digest);
std::vector<VersionRecord> list_versions(Database& db, FlowKey flow);
std::string definition_json(Database& db, VersionKey version);

}  // namespace flow::store

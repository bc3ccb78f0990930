#include "daemon/store/flows.hpp"

#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<FlowRecord>& flow_table() {
  using R = FlowRecord;
  static const Table<R> table("flows", {{"org", &R::org}, {"name", &R::name}},
                              {{"project", &R::project},
                               {"current_version", &R::current_version},
                               {"stated_version", &R::stated_version},
                               {"applied", &R::applied},
                               {"deleted", &R::deleted},
                               {"source", &R::source},
                               {"baseline", &R::baseline},
                               {"pinned_limits", &R::pinned_limits},
                               {"exec_limits", &R::exec_limits}});
  return table;
}

const Table<VersionRecord>& version_table() {
  using R = VersionRecord;
  static const Table<R> table("versions",
                              {{"flow", &R::flow},
                               {"number", &R::number},
                               {"digest", &R::digest},
                               {"created_at", &R::created_at}},
                              {{"source", &R::source}});
  return table;
}

}  // namespace

void insert_flow(Database& db, FlowRecord& flow) { flow_table().insert(db, flow); }
void update_flow(Database& db, const FlowRecord& flow) { flow_table().update(db, flow); }
FlowRecord get_flow(Database& db, FlowKey key) { return flow_table().get(db, key); }

std::vector<FlowRecord> flows_named(Database& db, const std::string& org, const std::string& name) {
  return flow_table().all(db, "WHERE org = ? AND name = ?", org, name);
}

std::vector<FlowRecord> namesakes(Database& db, const FlowRecord& flow) {
  return flow_table().all(db, "WHERE org = ? AND name = ? AND key <> ? AND '' IN (project, ?)",
                          flow.org, flow.name, flow.key, flow.project);
}

std::vector<FlowRecord> flows_with_no_project_yet(Database& db) {
  return flow_table().all(db, "WHERE project IS NULL");
}

std::vector<FlowRecord> flows_applied_from(Database& db, const std::string& org,
                                           const std::string& path) {
  return flow_table().all(db, "WHERE org = ? AND applied AND json_extract(source, '$.path') = ?",
                          org, path);
}

std::vector<FlowRecord> list_flows(Database& db, const std::string& org) {
  return flow_table().all(db, "WHERE org = ? AND NOT deleted ORDER BY name, project", org);
}

void insert_version(Database& db, VersionRecord& version, const std::string& definition_json) {
  const auto highest =
      db.one<std::int64_t>("SELECT max(number) FROM versions WHERE flow = ?", version.flow);
  version.number = highest.value_or(0) + 1;
  version_table().insert(db, version);
  db.execute("UPDATE versions SET definition_json = ? WHERE key = ?", definition_json, version.key);
}

void update_version(Database& db, const VersionRecord& version) {
  version_table().update(db, version);
}

VersionRecord get_version(Database& db, VersionKey key) { return version_table().get(db, key); }

std::optional<VersionRecord> find_version(Database& db, FlowKey flow, std::int64_t number) {
  return version_table().one(db, "WHERE flow = ? AND number = ?", flow, number);
}

std::optional<VersionRecord> find_version(Database& db, FlowKey flow, const Blob& digest) {
  return version_table().one(db, "WHERE flow = ? AND digest = ?", flow, digest);
}

std::vector<VersionRecord> list_versions(Database& db, FlowKey flow) {
  return version_table().all(db, "WHERE flow = ? ORDER BY number", flow);
}

std::string definition_json(Database& db, VersionKey version) {
  return db.one<std::string>("SELECT definition_json FROM versions WHERE key = ?", version)
      .value_or("");
}

}  // namespace flow::store

#include "daemon/api/caller.hpp"
#include "daemon/api/flow_body.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/flows/storing.hpp"
#include "daemon/store/load.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/export.hpp"
#include "shared/protocol/flows.hpp"

namespace flow {
namespace {

VersionView version_view(const Target& target) {
  return {.version = target.version.number,
          .current = target.version.key == target.flow.current_version,
          .created_at = target.version.created_at,
          .path = Source::decode(target.source).path};
}

FlowSummary flow_summary(Database& db, Catalog& catalog, const std::string& org,
                         const FlowRecord& flow) {
  const Target current = find_target(db, flow);
  const FlowPtr definition = catalog.load(db, current.version.key);
  const Json pinned = pinned_limits_of(db, flow);
  const auto last = store::list_runs(db, {.org = org, .flow = flow.key, .limit = 1});
  return {.name = flow_name_for(flow, org),
          .project = flow.project,
          .description = definition->description,
          .version = current.version.number,
          .stated_version = store::get_version(db, flow.stated_version).number,
          .applied = flow.applied,
          .path = Source::decode(current.source).path,
          .run_limits = RawJson::of(run_limits_json(with_pinned(definition->run_limits, pinned))),
          .pinned = RawJson::of(pinned),
          .in_flight = store::count_runs_in_flight(db, org, flow.key),
          .last_run = last.empty() ? std::nullopt : std::optional(run_summary(last.front()))};
}

std::vector<RecentRun> recent_runs(Database& db, const RunFilter& filter) {
  std::vector<RecentRun> runs;
  for (const RunRecord& record : store::list_runs(db, filter)) {
    const RunView run = run_summary(record);
    runs.push_back({run.id, run.status, run.created_at, run.started_at, run.finished_at});
  }
  return runs;
}

Response list_flows(Services& services, const Request& request) {
  constexpr std::int64_t kMostRecentRuns = 100;
  const std::int64_t recent = request.query_integer("recent").value_or(0);
  if (recent < 0 || recent > kMostRecentRuns) throw invalid("'recent' must be 0 to 100");
  return Response::json(services.readers.read([&](Database& db) {
    FlowList list;
    for (const FlowRecord& flow : flows_open_to(db, request.org)) {
      list.flows.push_back(flow_summary(db, services.engine.catalog(), request.org, flow));
      if (recent == 0) continue;
      list.flows.back().recent_runs = recent_runs(
          db, {.org = request.org, .flow = flow.key, .limit = static_cast<std::size_t>(recent)});
    }
    return list;
  }));
}

Response show_flow(Services& services, const Request& request) {
  return Response::json(services.readers.read([&](Database& db) {
    const Target target =
        find_target(db, find_flow(db, flow_in_path(request)), request.query_integer("version"));
    FlowView reply{version_view(target),
                   flow_name_for(target.flow, request.org),
                   target.flow.project,
                   RawJson::of(pinned_limits_of(db, target.flow)),
                   {store::definition_json(db, target.version.key)}};
    if (request.query_flag("yaml")) reply.yaml = to_yaml(reply.definition.parse());
    return reply;
  }));
}

Response list_versions(Services& services, const Request& request) {
  return Response::json(services.readers.read([&](Database& db) {
    const FlowRecord flow = find_flow(db, flow_in_path(request));
    VersionList list;
    for (const VersionRecord& version : store::list_versions(db, flow.key)) {
      list.versions.emplace_back(version_view(find_target(db, flow, version.number))).run_limits =
          RawJson::of(run_limits_json(services.engine.catalog().load(db, version.key)->run_limits));
    }
    return list;
  }));
}

struct ApplyFiles {
  const Request& request;
  const std::vector<ParsedFile>& files;
  const std::optional<Caller>& caller;
  bool force;

  Json operator()(Transaction& tx) const {
    return apply_files(tx, request.org, files, caller, force);
  }
};

Response apply_flow(Services& services, const Request& request) {
  const Json body = read_flow_body(request);
  require_known_keys(body, {"files", "force", "caller"});
  const std::vector<ParsedFile> files = read_files(services, request, body);
  if (files.empty()) throw invalid("'files' is required: a list of {path, text}");
  auto caller = read_caller(request, body);
  const bool force = optional_flag(body, "force");
  const auto apply = ApplyFiles{request, files, caller, force};
  return Response::json(
      with_dotenv_files(caller, [&] { return write_once(services, request, apply); }));
}

struct DeleteFlow {
  const Request& request;
  FlowName name;

  Json operator()(Transaction& tx) const {
    delete_flow(tx, find_flow(tx.db, name));
    return Json{{"name", request.parameter("flow")}, {"deleted", true}};
  }
};

Response remove_flow(Services& services, const Request& request) {
  const FlowName name = flow_in_path(request);
  return Response::json(write_once(services, request, DeleteFlow{request, name}));
}

Response list_organizations(Services& services, const Request& /*request*/) {
  return Response::json({{"orgs", services.readers.read(store::list_orgs)}});
}

}  // namespace

void add_flow_routes(Router& router, Services& services) {
  router.add("GET", "/v1/orgs", Access::kAdmin, services.bind(list_organizations));
  router.add("GET", "/v1/flows", Access::kRead, services.bind(list_flows));
  router.add({"POST", "/v1/flows", Access::kAdmin, services.bind(apply_flow), kMaxFlowBodyBytes});
  router.add("GET", "/v1/flows/{flow}", Access::kRead, services.bind(show_flow));
  router.add("DELETE", "/v1/flows/{flow}", Access::kAdmin, services.bind(remove_flow));
  router.add("GET", "/v1/flows/{flow}/versions", Access::kRead, services.bind(list_versions));
}

}  // namespace flow

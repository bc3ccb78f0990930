#include "daemon/api/caller.hpp"
#include "daemon/api/flow_body.hpp"
#include "daemon/api/limits_view.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/api/write.hpp"
#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/flows/storing.hpp"
#include "daemon/store/load.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/errors.hpp"
#include "shared/flow/export.hpp"
#include "shared/flow/loader.hpp"
#include "shared/protocol/flows.hpp"

namespace flow {
namespace {

FlowName flow_in_path(const Request& request) {
  return requested_flow_name(request, request.parameter("flow"));
}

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

struct ReadLimits {
  const Request& request;
  FlowName name;

  Json operator()(Transaction& tx) const {
    return limits_json(tx, request.org, find_target(tx.db, find_flow(tx.db, name)));
  }
};

/// On the engine's thread, as only it knows the time that limits go by. It writes nothing.
Response show_limits(Services& services, const Request& request) {
  const FlowName name = flow_in_path(request);
  return Response::json(services.engine.submit(ReadLimits{request, name}));
}

/// Each limit is checked by itself, so that a form can show each problem at its field.
/// Gives them as they would be pinned.
Json check_each_limit(const Json& limits) {
  Json checked = Json::object();
  Json fields = Json::object();
  std::string first;
  for (const auto& [key, value] : limits.items()) {
    try {
      // A key is checked against the flow's own inputs, when it is stored.
      if (key == "key") continue;
      Json alone{{"max_concurrent_runs", 1}};  // A policy needs a limit.
      alone[key] = value;
      const FlowPtr flow =
          load_stored_flow(dump_json({{"steps", {{{"run", "true"}}}}, {"run_limits", alone}}));
      checked[key] = run_limits_json(flow->run_limits).at(key);
    } catch (const Error& error) {
      fields[key] = error.details().at("problems").at(0).at("message");
      if (first.empty()) first = fields[key];
    }
  }
  if (!fields.empty())
    throw Error(ErrorKind::kInvalid, kInvalidDefinition, first, {{"fields", fields}});
  return checked;
}

struct PinLimits {
  const Request& request;
  FlowName name;
  const Json& body;
  const Json& checked;

  Json operator()(Transaction& tx) const {
    const FlowRecord flow = find_flow(tx.db, name);
    const RunLimits wanted = with_pinned(limits_in_force(tx, flow, flow.stated_version), checked);
    try {
      return limits_json(tx, request.org, pin_limits(tx, flow, body));
    } catch (const Error& error) {
      if (error.code() != kInvalidDefinition) throw;
      // Each value is good by itself, which leaves a key that fits no input, a count with no
      // window, or a policy with no limit.
      const char* field = member_text(body, "key").empty() ? "window_seconds" : "key";
      const bool policy_is_idle =
          body.contains("on_limit") && wanted.on_limit != OnLimit::kRefuse && !wanted.any();
      if (policy_is_idle) field = "on_limit";
      const Json& problems = error.details().at("problems");  // In the order of their keys.
      const std::string problem =
          (policy_is_idle ? problems.back() : problems.front()).at("message");
      throw Error(ErrorKind::kInvalid, kInvalidDefinition, problem,
                  {{"fields", {{field, problem}}}});
    }
  }
};

Response set_limits(Services& services, const Request& request) {
  const Json body = request.json_with({"max_concurrent_runs", "max_runs_per_window",
                                       "window_seconds", "cooldown_seconds", "key", "on_limit"});
  const Json checked = check_each_limit(body);
  const FlowName name = flow_in_path(request);
  return Response::json(write_once(services, request, PinLimits{request, name, body, checked}));
}

struct ResetLimits {
  const Request& request;
  FlowName name;

  Json operator()(Transaction& tx) const {
    return limits_json(tx, request.org, reset_limits(tx, find_flow(tx.db, name)));
  }
};

Response unpin_limits(Services& services, const Request& request) {
  const FlowName name = flow_in_path(request);
  return Response::json(write_once(services, request, ResetLimits{request, name}));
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
  router.add("GET", "/v1/flows/{flow}/limits", Access::kRead, services.bind(show_limits));
  router.add("PATCH", "/v1/flows/{flow}/limits", Access::kAdmin, services.bind(set_limits));
  router.add("DELETE", "/v1/flows/{flow}/limits", Access::kAdmin, services.bind(unpin_limits));
}

}  // namespace flow

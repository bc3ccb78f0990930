#include "daemon/api/flow_body.hpp"
#include "daemon/api/limits_view.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/api/write.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/source.hpp"
#include "daemon/store/orgs.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/errors.hpp"
#include "shared/flow/export.hpp"

namespace flow {
namespace {

FlowRecord requested_flow(Database& db, const Request& request) {
  return find_flow(db, request.org, request.parameter("flow"));
}

Json version_json(const Target& target) {
  return {{"version", target.version.number},
          {"current", target.version.key == target.flow.current_version},
          {"created_at", format_time(target.version.created_at)},
          {"path", Source::decode(target.source).path}};
}

Json flow_summary(Database& db, Catalog& catalog, const std::string& org, const FlowRecord& flow) {
  const Target current = find_target(db, flow);
  const FlowPtr definition = catalog.load(db, current.version.key);
  const auto last = store::list_runs(db, {.org = org, .flow = flow.key, .limit = 1});
  return {{"name", flow_name_for(flow, org)},
          {"description", definition->description},
          {"version", current.version.number},
          {"applied", flow.applied},
          {"path", Source::decode(current.source).path},
          {"run_limits", run_limits_json(definition->run_limits)},
          {"in_flight", store::count_runs_in_flight(db, org, flow.key)},
          {"last_run", last.empty() ? Json() : run_summary(last.front())}};
}

Response list_flows(Services& services, const Request& request) {
  return Response::json(services.readers.read([&](Database& db) {
    Json flows = Json::array();
    for (const FlowRecord& flow : flows_open_to(db, request.org)) {
      flows.push_back(flow_summary(db, services.engine.catalog(), request.org, flow));
    }
    return Json{{"flows", std::move(flows)}};
  }));
}

Response show_flow(Services& services, const Request& request) {
  return Response::json(services.readers.read([&](Database& db) {
    const Target target =
        find_target(db, requested_flow(db, request), request.query_integer("version"));
    Json reply = version_json(target);
    reply["name"] = flow_name_for(target.flow, request.org);
    reply["definition"] = Json::parse(store::definition_json(db, target.version.key));
    if (request.query_flag("yaml")) reply["yaml"] = to_yaml(reply["definition"]);
    return reply;
  }));
}

Response list_versions(Services& services, const Request& request) {
  return Response::json(services.readers.read([&](Database& db) {
    const FlowRecord flow = requested_flow(db, request);
    Json versions = Json::array();
    for (const VersionRecord& version : store::list_versions(db, flow.key)) {
      versions.emplace_back(version_json(find_target(db, flow, version.number)))["run_limits"] =
          run_limits_json(services.engine.catalog().load(db, version.key)->run_limits);
    }
    return Json{{"versions", std::move(versions)}};
  }));
}

Response apply_flow(Services& services, const Request& request) {
  const Json body = read_flow_body(request);
  require_known_keys(body, {"files", "force", "caller"});
  const std::vector<ParsedFile> files = read_files(services.engine.catalog(), request, body);
  if (files.empty()) throw invalid("'files' is required: a list of {path, text}");
  const auto caller = read_caller(request, body);
  const bool force = optional_flag(body, "force");
  return Response::json(write_once(services, request, [&](Transaction& tx) {
    return apply_files(tx, request.org, files, caller, force);
  }));
}

Response remove_flow(Services& services, const Request& request) {
  return Response::json(write_once(services, request, [&](Transaction& tx) {
    delete_flow(tx, requested_flow(tx.db, request));
    return Json{{"name", request.parameter("flow")}, {"deleted", true}};
  }));
}

/// On the engine's thread, as only it knows the time that limits go by. It writes nothing.
Response show_limits(Services& services, const Request& request) {
  return Response::json(services.engine.submit([&](Transaction& tx) {
    return limits_json(tx, request.org, find_target(tx.db, requested_flow(tx.db, request)));
  }));
}

/// Adds `fields`, so that a form can show each problem at the limit that it names.
Error with_limit_fields(const Error& error) {
  Json details = error.details();
  Json fields = Json::object();
  const Json limits = run_limits_json({});
  for (const Json& problem : details.at("problems")) {
    const std::string message = problem.at("message");
    for (const auto& [key, usual] : limits.items()) {
      if (message.find('\'' + key + '\'') != std::string::npos) fields.emplace(key, message);
    }
  }
  details["fields"] = std::move(fields);
  return {error.kind(), error.code(), error.what(), std::move(details)};
}

Response set_limits(Services& services, const Request& request) try {
  const Json body = request.json();
  require_known_keys(body, {"max_concurrent_runs", "max_runs_per_window", "window_seconds",
                            "cooldown_seconds", "key"});
  return Response::json(write_once(services, request, [&](Transaction& tx) {
    return limits_json(tx, request.org, change_limits(tx, requested_flow(tx.db, request), body));
  }));
} catch (const Error& error) {
  if (error.code() != kInvalidDefinition) throw;
  throw with_limit_fields(error);
}

Response list_organizations(Services& services, const Request& /*request*/) {
  return Response::json({{"orgs", services.readers.read(store::list_orgs)}});
}

}  // namespace

void add_flow_routes(Router& router, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  router.add("GET", "/v1/orgs", Access::kAdmin, with(list_organizations));
  router.add("GET", "/v1/flows", Access::kRead, with(list_flows));
  router.add({"POST", "/v1/flows", Access::kAdmin, with(apply_flow), kMaxFlowBodyBytes});
  router.add("GET", "/v1/flows/{flow}", Access::kRead, with(show_flow));
  router.add("DELETE", "/v1/flows/{flow}", Access::kAdmin, with(remove_flow));
  router.add("GET", "/v1/flows/{flow}/versions", Access::kRead, with(list_versions));
  router.add("GET", "/v1/flows/{flow}/limits", Access::kRead, with(show_limits));
  router.add("PATCH", "/v1/flows/{flow}/limits", Access::kAdmin, with(set_limits));
}

}  // namespace flow

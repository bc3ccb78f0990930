#include "daemon/engine/flows/lookup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "daemon/engine/flows/source.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/suggest.hpp"

namespace flow {
namespace {

constexpr std::string_view kSharedOrg = "shared";
constexpr std::string_view kSharedPrefix = "shared/";

Error no_such_flow(Database& db, const FlowName& wanted) {
  if (wanted.project) {
    return not_found(
        fmt::format("The project '{}' has no flow named '{}'. `flowctl flows` lists them",
                    *wanted.project, wanted.name));
  }
  std::vector<std::string> names;
  for (const FlowRecord& flow : flows_open_to(db, wanted.org)) {
    names.push_back(flow_name_for(flow, wanted.org));
  }
  const auto prefixed = std::ranges::find_if(names, [&](const std::string& known) {
    return known == std::string(kSharedPrefix) + wanted.name ||
           known == std::string(kExecPrefix) + wanted.name;
  });
  const auto near = prefixed != names.end() ? *prefixed : closest_match(wanted.name, names);
  return not_found(fmt::format("No flow named '{}' in the organization '{}'. {}", wanted.name,
                               wanted.org,
                               near ? fmt::format("Did you mean '{}'?", *near)
                                    : "`flowctl flows` lists them, and `flowctl apply` adds one"));
}

std::string path_of(const FlowRecord& flow) { return Source::decode(flow.source).path; }

bool is_in_project_of(const std::string& source, const std::optional<Place>& caller) {
  if (!caller) return false;
  const Place place = Source::decode(source).place();
  return place.project.empty() ? place.checkout == caller->checkout
                               : place.project == caller->project;
}

/// Whether the flow was stored from that file, or from its counterpart in another checkout.
bool came_from(const FlowRecord& flow, const ParsedFile& file) {
  const Source source = Source::decode(flow.source);
  const bool stated = !file.flow->project.empty() && file.flow->project == flow.project;
  return stated || source.path == file.path || source.place().is_same_as(file.place);
}

/// Most projects list a `test` and a `build`, so one that applies its own must not stop the
/// others'.
bool is_another_projects(const FlowRecord& flow, const ParsedFile& own) {
  return own.list && !came_from(flow, own) &&
         (flow.project.empty() || flow.project != own.project());
}

/// Keeps those that are `preferred`, unless none is.
void narrow_down(std::vector<FlowRecord>& flows,
                 const std::function<bool(const FlowRecord&)>& preferred) {
  if (flows.size() > 1 && std::ranges::any_of(flows, preferred))
    std::erase_if(flows, std::not_fn(preferred));
}

std::vector<FlowRecord> flows_called(Database& db, const FlowName& wanted) {
  std::vector<FlowRecord> flows = wanted.name.starts_with(kSharedPrefix)
                                      ? store::flows_named(db, std::string(kSharedOrg),
                                                           wanted.name.substr(kSharedPrefix.size()))
                                      : store::flows_named(db, wanted.org, wanted.name);
  if (wanted.project) {
    std::erase_if(flows, [&](const FlowRecord& flow) { return flow.project != *wanted.project; });
  }
  narrow_down(flows, [](const FlowRecord& flow) { return !flow.deleted; });
  narrow_down(flows, [&](const FlowRecord& flow) {
    return wanted.own_file && came_from(flow, *wanted.own_file);
  });
  narrow_down(flows, [&](const FlowRecord& flow) {
    return is_in_project_of(flow.source, wanted.caller_place);
  });
  narrow_down(flows, [](const FlowRecord& flow) { return flow.applied; });
  return flows;
}

Error ambiguous_flow(const FlowName& wanted, const std::vector<FlowRecord>& flows) {
  std::string choices;
  for (const FlowRecord& flow : flows) {
    choices += fmt::format("\n  {} (--project '{}')", path_of(flow), flow.project);
  }
  return {
      ErrorKind::kConflict, "ambiguous_flow",
      fmt::format("Several projects have a flow named '{}'. Choose one:{}", wanted.name, choices)};
}

/// Where the caller's checkout has the file that the source names.
std::string path_in_checkout(const Source& source, const Place& caller) {
  const Place place = source.place();
  if (place.checkout == caller.checkout) return source.path;
  return std::filesystem::path(caller.checkout) / place.subfolder /
         std::filesystem::path(source.path).filename();
}

Error only_ever_run(const FlowName& wanted, const std::vector<std::string>& paths) {
  return conflict(
      fmt::format("No flow named '{}' is applied. It was only run, from {}: give the path of the "
                  "file that you mean, or `flowctl apply` it",
                  wanted.name, fmt::join(paths, " and ")));
}

/// A caller with no file of that name can mean a flow that only one place has run.
void require_one_origin(Database& db, const FlowName& wanted, const FlowRecord& flow) {
  const Source current = Source::decode(flow.source);
  for (const VersionRecord& version : store::list_versions(db, flow.key)) {
    const Source other = Source::decode(version.source);
    if (!other.is_beside(current)) throw only_ever_run(wanted, {current.path, other.path});
  }
}

Error flow_or_file(const FlowName& wanted, const FlowRecord& flow, const ParsedFile& own) {
  return {ErrorKind::kConflict,
          "ambiguous_flow",
          fmt::format("'{}' could mean the flow {} from {}, or the file {}. For the file, run or "
                      "apply it by its path. For the other, add --project '{}'",
                      wanted.name, flow.applied ? "applied" : "that was run", path_of(flow),
                      own.path, flow.project),
          {{"paths", {path_of(flow), own.path}}}};
}

void require_own_flow(const FlowName& wanted, const FlowRecord& flow) {
  if (!wanted.own_file || wanted.project || flow.deleted) return;
  const ParsedFile& own = *wanted.own_file;
  const bool shared_with_own = !flow.applied && flow.project == own.project();
  if (!shared_with_own && !came_from(flow, own)) throw flow_or_file(wanted, flow, own);
}

void require_own_version(const FlowName& wanted, const Target& target) {
  if (is_in_project_of(target.source, wanted.caller_place)) return;
  const Source source = Source::decode(target.source);
  if (target.flow.applied &&
      (!target.flow.project.empty() || source.is_beside(Source::decode(target.flow.source)))) {
    return;
  }
  throw conflict(
      fmt::format("{}@{} was stored from {}, which is not of this project: run it from there",
                  wanted.name, target.version.number, source.path));
}

}  // namespace

std::optional<FlowRecord> find_flow_or_deleted(Database& db, const FlowName& wanted) {
  std::vector<FlowRecord> flows = flows_called(db, wanted);
  if (flows.size() > 1) throw ambiguous_flow(wanted, flows);
  if (flows.empty()) return std::nullopt;
  require_own_flow(wanted, flows.front());
  return std::move(flows.front());
}

FlowRecord find_flow(Database& db, const FlowName& wanted) {
  auto flow = find_flow_or_deleted(db, wanted);
  if (!flow || flow->deleted) throw no_such_flow(db, wanted);
  return std::move(*flow);
}

std::vector<FlowRecord> flows_open_to(Database& db, const std::string& org) {
  std::vector<FlowRecord> flows = store::list_flows(db, org);
  if (org == kSharedOrg) return flows;
  std::ranges::move(store::list_flows(db, std::string(kSharedOrg)), std::back_inserter(flows));
  return flows;
}

std::string flow_name_for(const FlowRecord& flow, const std::string& org) {
  return flow.org == org ? flow.name : std::string(kSharedPrefix) + flow.name;
}

void require_not_exec(const std::string& name) {
  if (!is_exec_flow(name)) return;
  throw forbidden(fmt::format(
      "Only `flowctl exec` starts '{}'. To start a command in another way, put it in a flow's file",
      name));
}

Target find_target(Database& db, const FlowRecord& flow, std::optional<std::int64_t> version) {
  const auto found = version ? store::find_version(db, flow.key, *version)
                             : store::get_version(db, flow.current_version);
  if (!found) {
    throw not_found(fmt::format("The flow '{0}' has no version {1}: see `flowctl versions {0}`",
                                flow.name, version.value_or(0)));
  }
  return {flow, *found, found->key == flow.current_version ? flow.source : found->source};
}

Target find_target_to_run(Database& db, const FlowName& wanted,
                          std::optional<std::int64_t> version) {
  Target target = find_target(db, find_flow(db, wanted), version);
  const FlowRecord& flow = target.flow;
  if (is_exec_flow(flow.name) || (flow.applied && !version)) return target;
  if (!wanted.caller_place || wanted.project) {
    if (!version) require_one_origin(db, wanted, flow);
    return target;
  }
  if (version) {
    require_own_version(wanted, target);
    return target;
  }
  const Source source = Source::decode(flow.source);
  if (!is_in_project_of(flow.source, wanted.caller_place))
    throw only_ever_run(wanted, {source.path});
  require_one_origin(db, wanted, flow);
  const std::string file = path_in_checkout(source, *wanted.caller_place);
  throw Error(
      ErrorKind::kConflict, "not_applied",
      fmt::format("The flow '{}' is not applied, so its name means the file {}", flow.name, file),
      {{"file", file}});
}

FlowRecord find_flow_to_schedule(Database& db, const FlowName& wanted) {
  FlowRecord flow = find_flow(db, wanted);
  if (flow.applied || wanted.project || is_exec_flow(flow.name)) return flow;
  const Source source = Source::decode(flow.source);
  if (!wanted.own_file) require_one_origin(db, wanted, flow);
  if (wanted.own_file && !came_from(flow, *wanted.own_file))
    throw flow_or_file(wanted, flow, *wanted.own_file);
  if (wanted.caller_place && source.place().checkout != wanted.caller_place->checkout)
    throw only_ever_run(wanted, {source.path});
  return flow;
}

std::optional<Target> find_applied_instead_of(Database& db, const FlowName& wanted,
                                              const ParsedFile& own) {
  std::vector<FlowRecord> applied = store::flows_named(db, wanted.org, wanted.name);
  std::erase_if(applied, [&](const FlowRecord& flow) {
    return !flow.applied || is_another_projects(flow, own);
  });
  if (applied.empty()) return std::nullopt;
  for (const FlowRecord& flow : applied) {
    if (came_from(flow, own)) return find_target(db, flow);
  }
  throw flow_or_file(wanted, applied.front(), own);
}

void look_up_missing_projects(Database& db) {
  std::vector<FlowRecord> flows = store::flows_with_no_project_yet(db);
  if (flows.empty()) return;
  db.begin_write();
  for (FlowRecord& flow : flows) {
    flow.project = Source::decode(flow.source).place().project;
    store::update_flow(db, flow);
  }
  db.commit();
}

}  // namespace flow

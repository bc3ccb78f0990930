#include "daemon/engine/flows.hpp"

#include <fmt/format.h>

#include "daemon/engine/announce.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/engine/source.hpp"
#include "daemon/engine/steps/child.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/suggest.hpp"
#include "shared/flow/exec_prefix.hpp"
#include "shared/flow/loader.hpp"

namespace flow {
namespace {

constexpr std::string_view kSharedOrg = "shared";
constexpr std::string_view kSharedPrefix = "shared/";

Error no_such_flow(Database& db, const std::string& org, const std::string& name) {
  std::vector<std::string> names;
  for (const FlowRecord& flow : flows_open_to(db, org)) names.push_back(flow_name_for(flow, org));
  const auto prefixed = std::ranges::find_if(names, [&](const std::string& known) {
    return known == std::string(kSharedPrefix) + name || known == std::string(kExecPrefix) + name;
  });
  const auto near = prefixed != names.end() ? *prefixed : closest_match(name, names);
  return not_found(fmt::format("No flow named '{}' in the organization '{}'. {}", name, org,
                               near ? fmt::format("Did you mean '{}'?", *near)
                                    : "`flowctl flows` lists them, and `flowctl apply` adds one"));
}

VersionRecord store_version(Transaction& tx, FlowKey flow, const ParsedFile& file) {
  if (auto known = store::find_version(tx.db, flow, file.digest)) return std::move(*known);
  VersionRecord version{.flow = flow, .digest = file.digest, .created_at = tx.now.wall};
  store::insert_version(tx.db, version, file.flow->canonical);
  return version;
}

Target store_file(Transaction& tx, const std::string& org, const ParsedFile& file) {
  FlowRecord flow = store::find_flow(tx.db, org, file.flow->name)
                        .value_or(FlowRecord{.org = org, .name = file.flow->name});
  if (!is_set(flow.key)) store::insert_flow(tx.db, flow);
  VersionRecord version = store_version(tx, flow.key, file);
  return {std::move(flow), std::move(version)};
}

/// The versions of the child files that any of the files names.
std::map<std::string, VersionKey> pin_children(const std::vector<ParsedFile>& files,
                                               const std::vector<Target>& stored) {
  std::map<std::string, VersionKey> given;
  for (std::size_t i = 0; i < files.size(); ++i) given[files[i].path] = stored[i].version.key;
  std::map<std::string, VersionKey> named;
  for (const ParsedFile& file : files) {
    for (const Step* step : file.flow->all_steps) {
      const auto* child = std::get_if<ChildAction>(&step->action);
      if (child == nullptr || child->file.empty()) continue;
      const std::string path = child_file_path(file.path, child->file);
      if (!given.contains(path)) {
        throw invalid(fmt::format("Step '{}' runs {}: add it to 'files'", step->name, path));
      }
      named[path] = given[path];
    }
  }
  return named;
}

void record_source(Transaction& tx, Target& target) {
  if (target.version.source == target.source) return;
  target.version.source = target.source;
  store::update_version(tx.db, target.version);
}

/// A flow that is not applied follows its newest version, and the last local caller to store it.
void follow_newest(Transaction& tx, Target& target, const std::optional<Caller>& caller) {
  FlowRecord flow = store::get_flow(tx.db, target.flow.key);
  const bool current = flow.deleted || target.version.key >= flow.current_version;
  if (flow.applied || !current) return;
  const bool unchanged =
      flow.current_version == target.version.key && !flow.deleted && flow.source == target.source;
  if (unchanged) return;
  flow.deleted = false;
  flow.current_version = target.version.key;
  flow.source = target.source;
  if (caller) flow.baseline = tx.vault.seal(caller->baseline().encode());
  store::update_flow(tx.db, flow);
  target.flow = flow;
  tx.effects.limits_changed = true;
}

void make_current(Transaction& tx, Target& target) {
  target.flow.deleted = false;
  target.flow.current_version = target.version.key;
  target.flow.source = target.source;
  store::update_flow(tx.db, target.flow);
  tx.effects.limits_changed = true;
  announce_change(tx, target.flow.org);
}

void require_same_file(const FlowRecord& flow, const std::string& path) {
  const std::string applied = Source::decode(flow.source).path;
  if (applied == path) return;
  throw conflict(
      fmt::format("The flow '{}' was applied from {}. Give this one another `name`, or replace "
                  "that one with --force",
                  flow.name, applied));
}

}  // namespace

std::optional<FlowRecord> find_flow_or_deleted(Database& db, const std::string& org,
                                               const std::string& name) {
  if (!name.starts_with(kSharedPrefix)) return store::find_flow(db, org, name);
  return store::find_flow(db, std::string(kSharedOrg), name.substr(kSharedPrefix.size()));
}

FlowRecord find_flow(Database& db, const std::string& org, const std::string& name) {
  auto flow = find_flow_or_deleted(db, org, name);
  if (!flow || flow->deleted) throw no_such_flow(db, org, name);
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

Target find_target(Database& db, const FlowRecord& flow, std::optional<std::int64_t> version) {
  const auto found = version ? store::find_version(db, flow.key, *version)
                             : store::get_version(db, flow.current_version);
  if (!found) {
    throw not_found(fmt::format("The flow '{0}' has no version {1}: see `flowctl versions {0}`",
                                flow.name, version.value_or(0)));
  }
  return {flow, *found, found->key == flow.current_version ? flow.source : found->source};
}

Target store_files(Transaction& tx, const std::string& org, const std::vector<ParsedFile>& files,
                   const std::optional<Caller>& caller) {
  std::vector<Target> stored;
  stored.reserve(files.size());
  for (const ParsedFile& file : files) stored.push_back(store_file(tx, org, file));
  Source source{.children = pin_children(files, stored)};
  for (std::size_t i = 0; i < files.size(); ++i) {
    source.path = files[i].path;
    stored[i].source = source.encode();
    record_source(tx, stored[i]);
    follow_newest(tx, stored[i], caller);
  }
  return std::move(stored.front());
}

Json apply_files(Transaction& tx, const std::string& org, const std::vector<ParsedFile>& files,
                 const std::optional<Caller>& caller, bool force) {
  const Flow& definition = *files.front().flow;
  const FlowRecord before = store::find_flow(tx.db, org, definition.name).value_or(FlowRecord{});
  if (before.applied && !force) require_same_file(before, files.front().path);
  Target target = store_files(tx, org, files, caller);
  if (caller) target.flow.baseline = tx.vault.seal(caller->baseline().encode());
  target.flow.applied = true;
  make_current(tx, target);
  const bool changed = !before.applied || before.current_version != target.version.key ||
                       before.source != target.source;
  Json reply{{"name", definition.name},
             {"version", target.version.number},
             {"changed", changed},
             {"notices", child_limit_notices(tx, target)},
             {"triggers", Json::array()}};
  for (Extension* extension : tx.state.extensions) {
    extension->flow_applied(tx, target.flow, definition, reply);
  }
  tx.log("flow_applied", {{"org", org}, {"flow", definition.name}, {"version", reply["version"]}});
  return reply;
}

Target change_limits(Transaction& tx, const FlowRecord& flow, const Json& limits) {
  if (flow.name.starts_with(kExecPrefix)) {
    throw invalid(
        fmt::format("Each call of `flowctl exec` brings its own limits, so a change to '{}' would "
                    "bind none. Give the option to `flowctl exec`",
                    flow.name));
  }
  Json definition = Json::parse(tx.definition(flow.current_version).canonical);
  definition["run_limits"].merge_patch(limits);
  const ParsedFile file = tx.state.catalog.parse(dump_json(definition), "run_limits.json");
  Target target{flow, store_version(tx, flow.key, file), flow.source};
  record_source(tx, target);
  make_current(tx, target);
  tx.log("limits_changed",
         {{"org", flow.org}, {"flow", flow.name}, {"version", target.version.number}});
  return target;
}

void delete_flow(Transaction& tx, FlowRecord flow) {
  flow.deleted = true;
  flow.applied = false;
  flow.baseline = {};
  store::update_flow(tx.db, flow);
  tx.effects.limits_changed = true;
  announce_change(tx, flow.org);
  for (Extension* extension : tx.state.extensions) extension->flow_deleted(tx, flow);
  tx.log("flow_deleted", {{"org", flow.org}, {"flow", flow.name}});
}

}  // namespace flow

#include "daemon/engine/flows/storing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/engine/flows/renaming.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/runs/dotenv.hpp"
#include "daemon/engine/steps/child.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/triggers.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/loader.hpp"
#include "shared/protocol/flows.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

VersionRecord store_version(Transaction& tx, FlowKey flow, const ParsedFile& file,
                            const std::string& source) {
  VersionRecord version =
      store::find_version(tx.db, flow, file.digest)
          .value_or(VersionRecord{
              .flow = flow, .digest = file.digest, .created_at = tx.now.wall, .source = source});
  if (!is_set(version.key)) store::insert_version(tx.db, version, file.flow->canonical);
  return version;
}

/// The name of an `exec` is one lock for every folder.
std::string project_of(const ParsedFile& file) {
  return is_exec_flow(file.flow->name) ? "" : file.project();
}

/// A repository with no origin goes by its path.
bool is_named_project(const std::string& project) {
  return !project.empty() && !project.starts_with('/');
}

/// A file keeps its flow when its folder gains a repository or an origin. Between two origins only
/// `apply` carries it over, as a CI machine checks many projects out at one path.
std::optional<FlowRecord> flow_of_file(Database& db, const std::string& org, const ParsedFile& file,
                                       bool applying) {
  const std::string project = project_of(file);
  std::vector<FlowRecord> flows = store::flows_named(db, org, file.flow->name);
  const auto same = std::ranges::find(flows, project, &FlowRecord::project);
  if (same != flows.end()) return std::move(*same);
  for (FlowRecord& flow : flows) {
    if (Source::decode(flow.source).path != file.path) continue;
    if (!applying && is_named_project(flow.project) && is_named_project(project)) continue;
    return std::move(flow);
  }
  return std::nullopt;
}

FlowRecord store_flow(Transaction& tx, const std::string& org, const ParsedFile& file,
                      bool applying) {
  const std::string project = project_of(file);
  FlowRecord flow = flow_of_file(tx.db, org, file, applying)
                        .value_or(FlowRecord{.org = org,
                                             .name = file.flow->name,
                                             .project = project,
                                             .source = Source{file.path, file.place}.encode()});
  if (!is_set(flow.key)) store::insert_flow(tx.db, flow);
  if (!project.empty() && flow.project != project) {
    flow.project = project;
    store::update_flow(tx.db, flow);
  }
  return flow;
}

/// The versions of the child files that any of the files names.
std::map<std::string, VersionKey> versions_of_children(const ParsedFiles& files,
                                                       const std::vector<Target>& stored) {
  std::map<std::string, VersionKey> given;
  for (std::size_t i = 0; i < files.size(); ++i) given[files[i].address] = stored[i].version.key;
  std::map<std::string, VersionKey> named;
  for (const ParsedFile& file : files) {
    for (const Step* step : file.flow->all_steps) {
      const auto* child = std::get_if<ChildAction>(&step->action);
      if (child == nullptr || child->file.empty()) continue;
      const std::string address = FlowAddress::of_child(file.path, child->file).text();
      named[address] = given.at(address);
    }
  }
  return named;
}

void record_source(Transaction& tx, VersionRecord& version, const std::string& source) {
  if (version.source == source) return;
  version.source = source;
  store::update_version(tx.db, version);
}

VersionRecord version_with_limits(Transaction& tx, const FlowRecord& flow, const Json& limits,
                                  const Json& asked = {}) {
  const ParsedFile stated{.flow = tx.state.catalog.load(tx.db, flow.stated_version),
                          .digest = store::get_version(tx.db, flow.stated_version).digest};
  VersionRecord version = store_version(
      tx, flow.key, with_run_limits(tx.state.catalog, stated, limits, asked), flow.source);
  record_source(tx, version, flow.source);
  return version;
}

/// Saves the flow, with the current version that its stated version and pinned limits make.
Target make_current(Transaction& tx, FlowRecord flow) {
  flow.deleted = false;
  flow.current_version = flow.stated_version;
  if (!flow.pinned_limits.empty()) {
    try {
      flow.current_version = version_with_limits(tx, flow, Json::parse(flow.pinned_limits)).key;
    } catch (const Error&) {
      throw conflict(fmt::format(
          "The limits pinned on '{0}' ({1}) do not fit this definition. `flowctl limits {0} "
          "--reset` lifts them",
          flow.name, flow.pinned_limits));
    }
  }
  store::update_flow(tx.db, flow);
  tx.effects.limits_changed = true;
  tx.announce_change(flow.org);
  return find_target(tx.db, flow);
}

/// A flow that is neither applied nor triggered follows the file that was last run.
void follow_last_run(Transaction& tx, Target& target, const std::optional<Caller>& caller) {
  FlowRecord flow = store::get_flow(tx.db, target.flow.key);
  const bool unchanged =
      flow.stated_version == target.version.key && !flow.deleted && flow.source == target.source;
  if (flow.applied || unchanged || store::has_triggers(tx.db, flow.key)) return;
  flow.stated_version = target.version.key;
  flow.source = target.source;
  if (caller) flow.baseline = tx.vault.seal(caller->baseline().encode());
  target.flow = make_current(tx, std::move(flow)).flow;
}

/// The first file is stored as a version of `first`.
Target store_versions(Transaction& tx, const FlowRecord& first, const ParsedFiles& files,
                      const std::optional<Caller>& caller, bool first_follows) {
  std::vector<Target> stored;
  stored.reserve(files.size());
  for (const ParsedFile& file : files) {
    FlowRecord flow = stored.empty() ? first : store_flow(tx, first.org, file, false);
    VersionRecord version = store_version(tx, flow.key, file, "");
    stored.push_back({std::move(flow), std::move(version)});
  }
  Source source{.children = versions_of_children(files, stored)};
  for (std::size_t i = 0; i < files.size(); ++i) {
    source.path = files[i].path;
    source.recorded_place = files[i].place;
    stored[i].source = source.encode();
    record_source(tx, stored[i].version, stored[i].source);
    if (i > 0 || first_follows) follow_last_run(tx, stored[i], caller);
  }
  return std::move(stored.front());
}

void require_same_file(const FlowRecord& flow, const ParsedFile& file) {
  const Source applied = Source::decode(flow.source);
  const bool by_another_link =
      applied.place() == file.place &&
      std::filesystem::path(applied.path).filename() == std::filesystem::path(file.path).filename();
  if (applied.path == file.path || by_another_link) return;
  throw conflict(
      fmt::format("The flow '{}' was applied from {}. Give this one another `name`, or replace "
                  "that one with --force",
                  flow.name, applied.path));
}

/// Says what will differ for the runs that triggers and the API start.
void replace_baseline(Transaction& tx, FlowRecord& flow, const Caller& caller,
                      std::vector<std::string>& notices) {
  if (flow.applied && !flow.baseline.bytes.empty()) {
    try {
      const Caller before = Caller::decode(tx.vault.open(flow.baseline));
      for (const char* name : kBaselineVariables) {
        if (before.variable(name) == caller.variable(name)) continue;
        notices.push_back(
            fmt::format("Runs that a trigger or the API starts now get {}='{}'; it was '{}'", name,
                        caller.variable(name).value_or(""), before.variable(name).value_or("")));
      }
    } catch (const Error&) {
      notices.emplace_back(
          "Its stored environment was encrypted with another key, and is replaced");
    }
  }
  flow.baseline = tx.vault.seal(caller.baseline().encode());
}

void note_other_projects(Transaction& tx, const FlowRecord& flow,
                         std::vector<std::string>& notices) {
  for (const FlowRecord& other : store::flows_named(tx.db, flow.org, flow.name)) {
    if (!other.applied || other.key == flow.key) continue;
    notices.push_back(
        fmt::format("Another project's '{}' is applied too, from {}. Outside either project, "
                    "choose with --project",
                    flow.name, Source::decode(other.source).path));
  }
}

bool has_same_files(const std::string& one, const std::string& other) {
  const Source first = Source::decode(one);
  const Source second = Source::decode(other);
  return first.path == second.path && first.children == second.children;
}

}  // namespace

Target store_files(Transaction& tx, const std::string& org, const ParsedFiles& files,
                   const std::optional<Caller>& caller) {
  const FlowRecord flow = store_flow(tx, org, files.front(), false);
  if (!is_set(flow.stated_version)) require_no_pin_left_behind(tx, flow, files.front());
  return store_versions(tx, flow, files, caller, true);
}

Target store_mended_files(Transaction& tx, const FlowRecord& original, ParsedFiles files,
                          const std::optional<Caller>& caller) {
  const auto own = flow_of_file(tx.db, original.org, files.front(), false);
  if (own && own->key == original.key) return store_files(tx, original.org, files, caller);
  if (own && (own->applied || !own->pinned_limits.empty()) &&
      limits_in_force(tx, *own, own->current_version).any()) {
    throw conflict(
        fmt::format("{} is the flow '{}', which has run limits of its own, but the run belongs to "
                    "'{}': give --file that flow's own file, or a copy of it",
                    files.front().path, own->name, original.name));
  }
  files.front() = tx.state.catalog.amend(files.front(), {{"name", original.name}});
  return store_versions(tx, original, files, caller, false);
}

Target store_exec_file(Transaction& tx, const std::string& org, ParsedFile file,
                       const Json& limits) {
  FlowRecord flow = store_flow(tx, org, file, false);
  Json stated = flow.exec_limits.empty() ? Json::object() : Json::parse(flow.exec_limits);
  stated.merge_patch(limits);
  if (limits == Json{{"max_concurrent_runs", 0}}) stated = Json::object();
  if (!stated.empty()) {
    Json laid = stated;
    // A policy that comes alone acts on the pinned limits.
    if (stated.size() == 1 && stated.contains("on_limit"))
      laid.update(pinned_limits_of(tx.db, flow));
    file = with_run_limits(tx.state.catalog, file, laid, limits);
  }
  if (!limits.empty()) {
    flow.exec_limits = dump_json(stated);
    store::update_flow(tx.db, flow);
  }
  // Its folder is each caller's own, so it is no part of the flow.
  const std::string source = Source{file.path, file.place}.encode();
  VersionRecord version = store_version(tx, flow.key, file, source);
  if (flow.stated_version != version.key || flow.deleted) {
    flow.stated_version = version.key;
    flow.source = source;
    flow = make_current(tx, std::move(flow)).flow;
  }
  return {std::move(flow), std::move(version), source};
}

AppliedFlow apply_files(Transaction& tx, const std::string& org, const ParsedFiles& files,
                        const std::optional<Caller>& caller, bool force) {
  const ParsedFile& file = files.front();
  require_not_exec(file.flow->name);
  const FlowRecord before = store_flow(tx, org, file, true);
  if (before.applied && !force) require_same_file(before, file);
  const Target stated = store_versions(tx, before, files, caller, false);

  if (caller) require_dotenv_read(tx, stated, *caller);
  FlowRecord flow = before;
  std::vector<std::string> notices = child_limit_notices(tx, stated);
  const VersionKey last_applied =
      take_over_renamed(tx, flow, file, force, notices)
          .value_or(before.applied ? before.stated_version : VersionKey{});
  if (caller) replace_baseline(tx, flow, *caller, notices);
  flow.applied = true;
  flow.stated_version = stated.version.key;
  flow.source = stated.source;
  const Target current = make_current(tx, flow);
  note_other_projects(tx, flow, notices);

  const bool changed = !before.applied || before.stated_version != flow.stated_version ||
                       !has_same_files(before.source, flow.source);
  AppliedFlow reply{.name = flow.name,
                    .project = flow.project,
                    .version = current.version.number,
                    .changed = changed,
                    .pinned = RawJson::of(pinned_limits_of(tx.db, flow)),
                    .notices = std::move(notices)};
  for (Extension* extension : tx.state.extensions)
    extension->flow_applied(tx, current.flow, last_applied, reply);
  tx.log("flow_applied", {{"org", org}, {"flow", flow.name}, {"version", reply.version}});
  return reply;
}

Target pin_limits(Transaction& tx, FlowRecord flow, const Json& limits) {
  Json pinned = flow.pinned_limits.empty() ? Json::object() : Json::parse(flow.pinned_limits);
  Json wanted = pinned;
  wanted.update(limits);
  const Json checked =
      run_limits_json(tx.definition(version_with_limits(tx, flow, wanted, limits).key).run_limits);
  for (const auto& [name, value] : limits.items()) pinned[name] = checked.at(name);
  // Or a file could get around a limit by counting in another way.
  if (member(pinned, "max_runs_per_window") > 0)
    pinned["window_seconds"] = checked.at("window_seconds");
  if (with_pinned({}, pinned).any()) pinned["key"] = checked.at("key");
  flow.pinned_limits = pinned.empty() ? "" : dump_json(pinned);
  Target target = make_current(tx, std::move(flow));
  tx.log(
      "limits_changed",
      {{"org", target.flow.org}, {"flow", target.flow.name}, {"version", target.version.number}});
  return target;
}

Target reset_limits(Transaction& tx, FlowRecord flow) {
  const auto namesakes = store::namesakes(tx.db, flow);
  const auto pinned = std::ranges::find_if(
      namesakes, [](const FlowRecord& other) { return !other.pinned_limits.empty(); });
  if (flow.pinned_limits.empty() && pinned != namesakes.end()) {
    throw conflict(fmt::format(
        "The limits are pinned on the '{}' from {}, which may be the same flow: add --project '{}'",
        flow.name, Source::decode(pinned->source).path, pinned->project));
  }
  flow.pinned_limits.clear();
  tx.log("limits_reset", {{"org", flow.org}, {"flow", flow.name}});
  return make_current(tx, std::move(flow));
}

void delete_flow(Transaction& tx, FlowRecord flow) {
  flow.deleted = true;
  flow.applied = false;
  flow.baseline = {};
  flow.exec_limits.clear();
  store::update_flow(tx.db, flow);
  tx.effects.limits_changed = true;
  tx.announce_change(flow.org);
  for (Extension* extension : tx.state.extensions) extension->flow_deleted(tx, flow);
  tx.log("flow_deleted", {{"org", flow.org}, {"flow", flow.name}});
}

}  // namespace flow

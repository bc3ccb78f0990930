#include "daemon/engine/runs/definition_changes.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <utility>

#include "daemon/engine/transaction.hpp"
#include "daemon/store/flows.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/loader.hpp"

namespace flow {
namespace {

/// They decide how hard a step is tried, and not what it does.
constexpr std::array kKeysOfEffort{"timeout_seconds",  "retry",     "resources",
                                   "max_parallel",     "fail_fast", "keep_going",
                                   "continue_on_error"};
/// Every step inherits these, or may read them.
constexpr std::array kKeysOfAllSteps{"env", "cwd", "shell", "executor", "secrets", "dotenv"};

/// What each step does by itself, and at the top level what it follows.
void describe_steps(const Json& steps, bool in_order, std::map<std::string, Json>& described) {
  Json previous;
  for (const Json& step : steps) {
    Json own = Json::object();
    for (const auto& [key, value] : step.items()) {
      if (!std::ranges::contains(kKeysOfEffort, key)) own[key] = key == "parallel" ? Json() : value;
    }
    for (const char* wait : {"approval", "pause"}) {
      if (own.contains(wait)) own[wait].erase("timeout_seconds");
    }
    if (in_order) own["follows"] = std::exchange(previous, step.at("name"));
    described[step.at("name")] = std::move(own);
    describe_steps(member(step, "parallel"), false, described);
  }
}

/// The definitions of a child file and of all that it names, by their paths from the parent.
void describe_child(Transaction& tx, const Source& source, const FlowAddress& address,
                    std::set<std::string>& seen, std::string& digests) {
  const auto version = source.children.find(address.text());
  if (version == source.children.end() || !seen.insert(version->first).second) return;
  digests += store::get_version(tx.db, version->second).digest.bytes;
  for (const Step* step : tx.definition(version->second).all_steps) {
    const auto* child = std::get_if<ChildAction>(&step->action);
    if (child != nullptr && !child->file.empty())
      describe_child(tx, source, FlowAddress::of_child(address.path, child->file), seen, digests);
  }
}

std::string child_digests(Transaction& tx, const Source& source, const ChildAction& action) {
  std::set<std::string> seen;
  std::string digests;
  if (!action.file.empty())
    describe_child(tx, source, FlowAddress::of_child(source.path, action.file), seen, digests);
  return digests;
}

void compare_steps(const Flow& before, const Flow& now, DefinitionChanges& changes) {
  const Json was = Json::parse(before.canonical);
  const Json is = Json::parse(now.canonical);
  const auto differs = [&](const char* key) { return member(was, key) != member(is, key); };
  const bool all = std::ranges::any_of(kKeysOfAllSteps, differs);
  changes.any = all || differs("steps") || differs("finally");

  std::map<std::string, Json> old_steps;
  std::map<std::string, Json> new_steps;
  describe_steps(member(was, "steps"), true, old_steps);
  describe_steps(member(is, "steps"), true, new_steps);
  for (const auto& [name, step] : new_steps) {
    if (all || old_steps[name] != step) changes.steps.insert(name);
  }
}

/// A group's output is made of its members'. `path` may lead to one of them.
bool holds_output_of(const Step& step, std::span<const std::string> path, const StepNames& makers) {
  const auto* group = std::get_if<ParallelAction>(&step.action);
  if (group == nullptr) return makers.contains(step.name);
  if (step.for_each) path = {};
  return std::ranges::any_of(group->steps, [&](const Step& member) {
    return path.empty()
               ? holds_output_of(member, {}, makers)
               : member.name == path.front() && holds_output_of(member, path.subspan(1), makers);
  });
}

bool reads_any(const Flow& flow, const Step& step, const Json& described, const StepNames& makers) {
  return dump_json(described).contains("FLOW_SANDBOX_DIR") ||
         std::ranges::any_of(step.reads, [&](const OutputPart& part) {
           return holds_output_of(*flow.all_steps[part.step], part.path, makers);
         });
}

void add_dependents(const Step& step, StepNames& names) {
  const std::vector<Step>& siblings = std::get<ParallelAction>(step.group->action).steps;
  std::vector<std::size_t> pending = step.needed_by;
  while (!pending.empty()) {
    const Step& next = siblings[pending.back()];
    pending.pop_back();
    if (names.contains(next.name)) continue;
    add_step_and_members(next, names);
    pending.insert(pending.end(), next.needed_by.begin(), next.needed_by.end());
  }
}

}  // namespace

DefinitionChanges compare_definitions(Transaction& tx, const RunDefinition& before,
                                      const RunDefinition& now) {
  DefinitionChanges changes;
  const Flow& flow = tx.definition(now.version);
  if (before.version != now.version) compare_steps(tx.definition(before.version), flow, changes);
  // What a step did in one folder says nothing of another.
  const bool moved = before.source.directory() != now.source.directory() &&
                     before.source.place() != now.source.place();
  for (const Step* step : flow.all_steps) {
    if (moved) changes.steps.insert(step->name);
    const auto* child = std::get_if<ChildAction>(&step->action);
    if (child == nullptr || changes.steps.contains(step->name)) continue;
    if (child_digests(tx, before.source, *child) != child_digests(tx, now.source, *child))
      changes.children.insert(step->name);
  }
  changes.any = changes.any || moved || !changes.children.empty();
  return changes;
}

void add_step_and_members(const Step& step, StepNames& names) {
  if (step.in_finally) return;
  names.insert(step.name);
  if (const auto* group = std::get_if<ParallelAction>(&step.action)) {
    for (const Step& member : group->steps) add_step_and_members(member, names);
  }
}

void add_steps_after(const Flow& flow, const Step& step, StepNames& names) {
  if (step.in_finally) return;
  const Step* level = &step;
  for (; level->group != nullptr; level = level->group) add_dependents(*level, names);
  for (std::size_t later = level->position + 1; later < flow.steps.size(); ++later) {
    add_step_and_members(flow.steps[later], names);
  }
}

StepNames readers_of(const Flow& flow, const StepNames& makers) {
  StepNames later;
  for (const Step* step : flow.all_steps) {
    if (makers.contains(step->name) && !later.contains(step->name))
      add_steps_after(flow, *step, later);
  }
  if (later.empty()) return {};
  std::map<std::string, Json> described;
  describe_steps(member(Json::parse(flow.canonical), "steps"), false, described);
  StepNames made = makers;
  StepNames readers;
  // A graph may list a step before the one that it needs.
  for (std::size_t known = 0; std::exchange(known, made.size()) < made.size();) {
    for (const Step* step : flow.all_steps) {
      if (!later.contains(step->name) || made.contains(step->name)) continue;
      if (!reads_any(flow, *step, described[step->name], made)) continue;
      add_step_and_members(*step, made);
      add_step_and_members(*step, readers);
    }
  }
  return readers;
}

}  // namespace flow

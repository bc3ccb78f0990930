#include "daemon/engine/flows/renaming.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/flows/storing.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/budgets.hpp"
#include "daemon/store/drains.hpp"
#include "daemon/store/triggers.hpp"
#include "daemon/store/waiters.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/loader.hpp"

namespace flow {
namespace {

/// Many flows may come through one pipe, so its path says nothing.
bool was_piped(const ParsedFile& file) {
  const std::string name = std::filesystem::path(file.path).filename();
  return name == "stdin" || parse_all_as<int>(name);
}

/// The file was applied before under another name. What was set up for that flow moves to this
/// one, or the old code would go on firing beside the new.
void take_over_from(Transaction& tx, const FlowRecord& old, FlowRecord& flow,
                    const ParsedFile& file, bool force) {
  const ParsedFile as_before = tx.state.catalog.amend(file, {{"name", old.name}});
  if (!force && as_before.digest != store::get_version(tx.db, old.stated_version).digest) {
    throw conflict(fmt::format(
        "{0} is applied as '{1}', which has triggers or pinned limits. To rename that flow to "
        "'{2}', add --force. To start from scratch, first run `flowctl delete {1}`",
        file.path, old.name, flow.name));
  }
  store::move_triggers(tx.db, old.key, flow.key, flow.name);
  store::move_drains(tx.db, old.key, flow.key, flow.name);
  store::move_budgets(tx.db, old.key, flow.key);
  store::move_waiters(tx.db, old.key, flow.key);
  if (flow.pinned_limits.empty()) flow.pinned_limits = old.pinned_limits;
  delete_flow(tx, old);
}

bool is_listed_beside(const FlowRecord& flow, const ParsedFile& file) {
  return file.list && file.list->lists(flow.name);
}

/// Which of a file's several flows takes over from one that it no longer lists: only one that
/// differs from it in nothing but its name.
FlowPtr heir_of(Transaction& tx, const FlowRecord& old, const ParsedFile& file) {
  const auto unnamed = [](const Flow& flow) {
    Json definition = Json::parse(flow.canonical);
    // A flow of one step gives that its name, and reads its output by it.
    if (definition["steps"].back()["name"] == flow.name) {
      definition["steps"].back().erase("name");
      definition.erase("output");
    }
    definition.erase("name");
    return definition;
  };
  const Json was = unnamed(tx.definition(old.stated_version));
  const auto& flows = file.list->flows;
  const auto heir =
      std::ranges::find_if(flows, [&](const FlowPtr& flow) { return unnamed(*flow) == was; });
  return heir != flows.end() ? *heir : nullptr;
}

enum class Succession : std::uint8_t { kNone, kThisFlow, kNotThisFlow };

/// Whether the flow that is being applied takes over from one that was applied from its file.
Succession succession_from(Transaction& tx, const FlowRecord& old, const ParsedFile& file,
                           bool force) {
  const bool renamed = old.name != file.flow->name;
  if (renamed && is_listed_beside(old, file)) return Succession::kNotThisFlow;
  if (old.pinned_limits.empty() && !store::has_triggers(tx.db, old.key)) return Succession::kNone;
  if (!file.list || !renamed) return Succession::kThisFlow;
  if (const FlowPtr heir = heir_of(tx, old, file)) {
    return heir->name == file.flow->name ? Succession::kThisFlow : Succession::kNotThisFlow;
  }
  if (force) return Succession::kNone;
  throw conflict(fmt::format(
      "{0} no longer lists '{1}', which is applied and has triggers or pinned limits. To rename "
      "it, first change only its name. To end it, run `flowctl delete {1}`. To keep it, add "
      "--force",
      file.path, old.name));
}

}  // namespace

std::optional<VersionKey> take_over_renamed(Transaction& tx, FlowRecord& flow,
                                            const ParsedFile& file, bool force,
                                            std::vector<std::string>& notices) {
  std::optional<VersionKey> last_applied;
  for (const FlowRecord& old : store::flows_applied_from(tx.db, flow.org, file.path)) {
    if (old.key == flow.key || was_piped(file)) continue;
    const Succession succession = succession_from(tx, old, file, force);
    if (succession == Succession::kNotThisFlow) continue;
    if (succession == Succession::kNone) {
      notices.push_back(fmt::format(
          "'{0}' stays applied, as this file was before: `flowctl delete {0}` removes it",
          old.name));
      continue;
    }
    take_over_from(tx, old, flow, file, force || (file.list && old.name != flow.name));
    notices.push_back(fmt::format(
        "It replaces '{}', whose triggers and pinned limits it has taken over", old.name));
    last_applied = old.stated_version;
  }
  return last_applied;
}

void require_no_pin_left_behind(Transaction& tx, const FlowRecord& flow, const ParsedFile& file) {
  for (const FlowRecord& old : store::flows_applied_from(tx.db, flow.org, file.path)) {
    const bool another_clone = Source::decode(old.source).place().project != file.place.project;
    const bool is_sibling = old.name != flow.name && is_listed_beside(old, file);
    if (old.pinned_limits.empty() || another_clone || is_sibling || was_piped(file)) continue;
    throw conflict(
        fmt::format("{0} is applied as '{1}', which has pinned limits, and its `name` or `project` "
                    "has changed since. Run `flowctl apply {0}` to carry them over",
                    file.path, old.name));
  }
}

}  // namespace flow

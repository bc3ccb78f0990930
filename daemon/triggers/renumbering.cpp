#include "daemon/triggers/renumbering.hpp"

#include <map>
#include <set>

#include "daemon/store/triggers.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/trigger.hpp"

namespace flow {
namespace {

/// All but the name, for a trigger whose name is its kind and a number.
std::optional<Json> settings_if_numbered(Json definition) {
  const std::string name = definition.at("name");
  const std::string_view kind = trigger_kind_name(kind_of_trigger(definition));
  if (!name.starts_with(kind) || !parse_all_as<unsigned>(name.substr(kind.size()))) {
    return std::nullopt;
  }
  definition.erase("name");
  return definition;
}

}  // namespace

void follow_renumbering(Database& db, const FlowRecord& flow, const Json& definitions) {
  std::set<Json> unplaced(definitions.begin(), definitions.end());
  std::multimap<Json, TriggerRecord> displaced;
  for (TriggerRecord& row : store::list_triggers(db, flow.org, flow.key)) {
    const Json stored = Json::parse(row.spec);
    if (!row.declared || unplaced.erase(stored) > 0) continue;
    if (auto settings = settings_if_numbered(stored)) displaced.emplace(*settings, std::move(row));
  }
  std::vector<TriggerRecord> moved;
  for (const Json& definition : unplaced) {
    auto same = displaced.extract(settings_if_numbered(definition).value_or(Json()));
    if (same.empty()) continue;
    store::delete_trigger(db, same.mapped().key);
    moved.emplace_back(std::move(same.mapped())).name = definition.at("name").get<std::string>();
  }
  for (TriggerRecord& row : moved) {
    const auto holder = store::find_trigger(db, flow.org, flow.key, row.name.value_or(""));
    if (holder) store::delete_trigger(db, holder->key);
    store::insert_trigger(db, row);
  }
}

}  // namespace flow

#include "daemon/triggers/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/triggers.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/trigger.hpp"

namespace flow {
namespace {

/// Finds now what would otherwise fail every firing. A payload may yet supply what is missing.
void check_trigger_input(Transaction& tx, const FlowRecord& flow, const TriggerSpec& spec) {
  const Json input = spec.input ? *spec.input : Json::object();
  if (!secret_inputs(tx.definition(flow.current_version).inputs, input).empty()) {
    throw invalid(
        "A trigger's `input` is stored unencrypted, so it cannot hold a secret input. Name it in "
        "the flow's `secrets` instead, and store it with `flowctl secret set`");
  }
  try {
    resolve_input(tx.definition(flow.current_version), input, Json::object(),
                  UnknownInputs::kRefuse);
  } catch (const Error& error) {
    const Json fields = error.details().value("fields", Json::object());
    for (const auto& [name, problem] : fields.items()) {
      if (rules_of(spec.kind).has_payload && !input.contains(name)) continue;
      throw Error(ErrorKind::kInvalid, error.code(),
                  fmt::format("The trigger{} cannot start '{}' with its `input`. {}: {}",
                              spec.name.empty() ? "" : " '" + spec.name + "'", flow.name, name,
                              json_as_text(problem)),
                  {{"key", "input"}});
    }
  }
}

Trigger insert_new_trigger(Transaction& tx, const std::string& org, const FlowRecord& flow,
                           TriggerSpec spec, const Json& definition, bool declared) {
  Trigger trigger{{.id = std::string(kTriggerIdPrefix) + random_id(16),
                   .org = org,
                   .flow = flow.key,
                   .flow_name = flow_name_for(flow, org),
                   .name = spec.name.empty() ? std::nullopt : std::optional(spec.name),
                   .created_at = tx.now.wall,
                   .spec = dump_json(definition),
                   .declared = declared},
                  std::move(spec)};
  rules_of(trigger.spec.kind).arm(tx, trigger);
  store::insert_trigger(tx.db, trigger.row);
  tx.announce_change(org);
  return trigger;
}

void forget_kind_state(TriggerRecord& row) {
  row.event.reset();
  row.next_run_at.reset();
  row.planned_at.reset();
  row.owed_slot.reset();
  row.secret.reset();
  row.old_secret.reset();
}

Reconciled redeclare_trigger(Transaction& tx, Trigger trigger, const Json& definition) {
  const Json before = Json::parse(trigger.row.spec);
  const auto changed = [&](std::string_view key) {
    return before.value(std::string(key), Json()) != definition.value(std::string(key), Json());
  };
  if (kind_of_trigger(before) != trigger.spec.kind) forget_kind_state(trigger.row);
  const bool armed = changed(trigger_kind_name(trigger.spec.kind)) || changed("timezone");
  if (armed) rules_of(trigger.spec.kind).arm(tx, trigger);
  if (before != definition || !trigger.row.declared) {
    trigger.row.spec = dump_json(definition);
    trigger.row.declared = true;
    store::update_trigger(tx.db, trigger.row);
  }
  return {std::move(trigger), armed};
}

Reconciled declare_trigger(Transaction& tx, const FlowRecord& flow, const Json& definition) {
  TriggerSpec spec = parse_trigger(definition);
  check_trigger_input(tx, flow, spec);
  if (auto row = store::find_trigger(tx.db, flow.org, flow.key, spec.name)) {
    return redeclare_trigger(tx, {std::move(*row), std::move(spec)}, definition);
  }
  return {insert_new_trigger(tx, flow.org, flow, std::move(spec), definition, true), true};
}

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

TriggerRecord find_trigger(Database& db, const std::string& org, const std::string& id_or_name) {
  if (auto row = store::find_trigger(db, id_or_name); row && row->org == org) return *row;
  std::vector<TriggerRecord> named = store::triggers_named(db, org, id_or_name);
  if (named.size() == 1) return std::move(named.front());
  if (named.empty()) {
    throw not_found(fmt::format("No trigger '{}'. `flowctl trigger list` lists them", id_or_name));
  }
  throw conflict(fmt::format("{} triggers are named '{}': give an id from `flowctl trigger list`",
                             named.size(), id_or_name));
}

Trigger add_trigger(Transaction& tx, const std::string& org, const FlowRecord& flow,
                    const Json& definition) {
  require_not_exec(flow.name);
  TriggerSpec spec = parse_trigger(definition);
  check_trigger_input(tx, flow, spec);
  if (store::find_trigger(tx.db, org, flow.key, spec.name)) {
    throw conflict(
        fmt::format("The flow '{}' has a trigger named '{}': remove that, or choose "
                    "another name",
                    flow.name, spec.name));
  }
  return insert_new_trigger(tx, org, flow, std::move(spec), definition, false);
}

std::vector<Reconciled> reconcile_triggers(Transaction& tx, const FlowRecord& flow,
                                           const Json& definitions) {
  follow_renumbering(tx.db, flow, definitions);
  std::vector<Reconciled> declared;
  std::set<TriggerKey> kept;
  for (const Json& definition : definitions) {
    declared.push_back(declare_trigger(tx, flow, definition));
    kept.insert(declared.back().trigger.row.key);
  }
  for (const TriggerRecord& row : store::list_triggers(tx.db, flow.org, flow.key)) {
    if (row.declared && !kept.contains(row.key)) store::delete_trigger(tx.db, row.key);
  }
  return declared;
}

void pause_trigger(Transaction& tx, TriggerRecord& row) {
  row.paused = true;
  store::update_trigger(tx.db, row);
}

void resume_trigger(Transaction& tx, Trigger& trigger) {
  if (!std::exchange(trigger.row.paused, false)) return;
  if (const auto resume = rules_of(trigger.spec.kind).resume) resume(tx, trigger);
  store::update_trigger(tx.db, trigger.row);
}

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

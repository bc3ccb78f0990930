#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/write.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/triggers/kinds/webhook.hpp"
#include "daemon/triggers/registry.hpp"
#include "daemon/triggers/triggers.hpp"
#include "daemon/triggers/views.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

TriggerRecord requested_trigger(Database& db, const Request& request) {
  return find_trigger(db, request.org, request.parameter("trigger"));
}

Response get_triggers(Services& services, const Request& request) {
  const std::vector<TriggerRecord> rows = services.readers.read([&](Database& db) {
    const std::optional<std::string> name = request.query("flow");
    return store::list_triggers(
        db, request.org,
        name ? std::optional(find_flow(db, requested_flow_name(request, *name)).key)
             : std::nullopt);
  });
  Json triggers = Json::array();
  for (const TriggerRecord& row : rows) triggers.push_back(trigger_json(row));
  return Response::json({{"triggers", std::move(triggers)}});
}

Response get_trigger(Services& services, const Request& request) {
  return Response::json(trigger_json(
      services.readers.read([&](Database& db) { return requested_trigger(db, request); })));
}

Response post_trigger(Services& services, const Triggers& triggers, const Request& request) {
  Json definition = request.json();
  const FlowName flow = requested_flow_name(request, required_string(definition, "flow"));
  definition.erase("flow");
  const TriggerKind kind = parse_trigger(definition).kind;
  Json reply = write_once(services, request, [&](Transaction& tx) {
    return trigger_json(
        add_trigger(tx, request.org, find_flow_to_schedule(tx.db, flow), definition));
  });
  reply["notices"] = triggers.notices_for(kind);
  return Response::json(reply, 201);
}

Json pause_requested(Transaction& tx, TriggerRecord row) {
  pause_trigger(tx, row);
  return trigger_json(row);
}

Json resume_requested(Transaction& tx, TriggerRecord row) {
  Trigger trigger = Trigger::load(std::move(row));
  resume_trigger(tx, trigger);
  return trigger_json(trigger);
}

Json rotate_requested(Transaction& tx, TriggerRecord row) {
  Trigger trigger = Trigger::load(std::move(row));
  rotate_hook_secret(tx, trigger);
  return trigger_json(trigger);
}

Json delete_requested(Transaction& tx, const TriggerRecord& row) {
  store::delete_trigger(tx.db, row.key);
  return {{"id", row.id}, {"deleted", true}, {"declared", row.declared}};
}

template <typename Change>
Handler changing_trigger(Services& services, Change change) {
  return [&services, change](const Request& request) {
    return Response::json(write_once(services, request, [&](Transaction& tx) {
      tx.announce_change(request.org);
      return change(tx, requested_trigger(tx.db, request));
    }));
  };
}

}  // namespace

void add_trigger_routes(Router& router, Services& services, const Triggers& triggers) {
  const std::string one = "/v1/triggers/{trigger}";
  router.add("GET", "/v1/triggers", Access::kRead,
             std::bind_front(get_triggers, std::ref(services)));
  router.add("POST", "/v1/triggers", Access::kAdmin,
             std::bind_front(post_trigger, std::ref(services), std::cref(triggers)));
  router.add("GET", one, Access::kRead, std::bind_front(get_trigger, std::ref(services)));
  router.add("DELETE", one, Access::kAdmin, changing_trigger(services, delete_requested));
  router.add("POST", one + "/pause", Access::kAdmin, changing_trigger(services, pause_requested));
  router.add("POST", one + "/resume", Access::kAdmin, changing_trigger(services, resume_requested));
  router.add("POST", one + "/rotate", Access::kAdmin, changing_trigger(services, rotate_requested));
}

}  // namespace flow

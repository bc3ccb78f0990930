#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/triggers/kinds/webhook.hpp"
#include "daemon/triggers/notices.hpp"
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
  return Response::json(services.readers.read([&](Database& db) -> Json {
    std::optional<FlowKey> flow;
    if (const auto name = request.query("flow")) {
      flow = find_flow(db, requested_flow_name(request, *name)).key;
    }
    Json triggers = Json::array();
    for (const TriggerRecord& row : store::list_triggers(db, request.org, flow)) {
      triggers.push_back(trigger_json(db, row));
    }
    return {{"triggers", std::move(triggers)}};
  }));
}

Response get_trigger(Services& services, const Request& request) {
  return Response::json(services.readers.read(
      [&](Database& db) { return trigger_json(db, requested_trigger(db, request)); }));
}

struct AddTrigger {
  const Request& request;
  FlowName name;
  const Json& definition;
  std::optional<std::string> secret;
  std::vector<std::string> of_kind;

  Json operator()(Transaction& tx) const {
    Trigger trigger = add_trigger(tx, request.org, find_flow_to_schedule(tx.db, name), definition);
    if (secret) take_senders_secret(tx, trigger, *secret);
    std::vector<std::string> notices = trigger_notices(tx, trigger);
    notices.append_range(of_kind);
    Json reply = trigger_json(tx.db, trigger);
    reply["notices"] = notices;
    return reply;
  }
};

Response post_trigger(Services& services, const Triggers& triggers, const Request& request) {
  Json definition = request.json();
  const FlowName name = requested_flow_name(request, required_string(definition, "flow"));
  const std::optional<std::string> secret = optional_string(definition, "secret");
  definition.erase("flow");
  definition.erase("secret");
  const std::vector<std::string> of_kind = triggers.notices_for(parse_trigger(definition).kind);
  const auto add = AddTrigger{request, name, definition, secret, of_kind};
  return Response::json(write_once(services, request, add), 201);
}

Json pause_requested(Transaction& tx, const TriggerRecord& found) {
  TriggerRecord row = found;
  pause_trigger(tx, row);
  return trigger_json(tx.db, row);
}

Json resume_requested(Transaction& tx, const TriggerRecord& row) {
  Trigger trigger = Trigger::load(row);
  resume_trigger(tx, trigger);
  return trigger_json(tx.db, trigger);
}

struct RotateSecret {
  const Request& request;
  std::optional<std::string> secret;

  Json operator()(Transaction& tx) const {
    Trigger trigger = Trigger::load(requested_trigger(tx.db, request));
    rotate_hook_secret(tx, trigger);
    if (secret) take_senders_secret(tx, trigger, *secret);
    tx.announce_change(request.org);
    return trigger_json(tx.db, trigger);
  }
};

Response post_rotation(Services& services, const Request& request) {
  const Json body = request.json_with({"secret"});
  const std::optional<std::string> secret = optional_string(body, "secret");
  return Response::json(write_once(services, request, RotateSecret{request, secret}));
}

Json delete_requested(Transaction& tx, const TriggerRecord& row) {
  store::delete_trigger(tx.db, row.key);
  return {{"id", row.id}, {"deleted", true}, {"declared", row.declared}};
}

using TriggerChange = Json (*)(Transaction&, const TriggerRecord&);

struct ChangeTrigger {
  const Request& request;
  TriggerChange change;

  Json operator()(Transaction& tx) const {
    tx.announce_change(request.org);
    return change(tx, requested_trigger(tx.db, request));
  }
};

Handler changing_trigger(Services& services, TriggerChange change) {
  return [&services, change](const Request& request) {
    return Response::json(write_once(services, request, ChangeTrigger{request, change}));
  };
}

}  // namespace

void add_trigger_routes(Router& router, Services& services, const Triggers& triggers) {
  const std::string one = "/v1/triggers/{trigger}";
  router.add("GET", "/v1/triggers", Access::kRead, services.bind(get_triggers));
  router.add("POST", "/v1/triggers", Access::kAdmin,
             services.bind(post_trigger, std::cref(triggers)));
  router.add("GET", one, Access::kRead, services.bind(get_trigger));
  router.add("DELETE", one, Access::kAdmin, changing_trigger(services, delete_requested));
  router.add("POST", one + "/pause", Access::kAdmin, changing_trigger(services, pause_requested));
  router.add("POST", one + "/resume", Access::kAdmin, changing_trigger(services, resume_requested));
  router.add("POST", one + "/rotate", Access::kAdmin, services.bind(post_rotation));
}

}  // namespace flow

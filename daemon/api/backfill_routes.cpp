#include <functional>

#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/triggers/backfill.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

// The slots of a flow's schedule, which `flowctl backfill` goes through.
namespace flow {
namespace {

Response get_slots(Services& services, const Request& request) {
  const FlowName name = flow_in_path(request);
  const std::optional<std::string> from = request.query("from");
  const std::optional<std::string> to = request.query("to");
  if (!from || !to) throw invalid("'from' and 'to' are required, as in 2027-03-01");
  return Response::json(services.readers.read([&](Database& db) {
    const Trigger schedule =
        find_schedule(db, request.org, find_flow(db, name), request.query("trigger"));
    return list_slots(db, schedule, *from, *to, wall_now());
  }));
}

struct RunSlot {
  const std::string& org;
  FlowName flow;
  std::optional<std::string> trigger;
  std::string scheduled_at;
  bool again = false;

  Json operator()(Transaction& tx) const {
    const Trigger schedule = find_schedule(tx.db, org, find_flow(tx.db, flow), trigger);
    return backfill_slot(tx, schedule, scheduled_at, again);
  }
};

Response post_slot(Services& services, const Request& request) {
  const FlowName name = flow_in_path(request);
  const Json body = request.json_with({"scheduled_at", "trigger", "again"});
  const Json slot =
      write_once(services, request,
                 RunSlot{request.org, name, optional_string(body, "trigger"),
                         required_string(body, "scheduled_at"), optional_flag(body, "again")});
  return Response::json(slot, slot.at("started") == true ? 201 : 200);
}

}  // namespace

void add_backfill_routes(Router& router, Services& services) {
  const std::string slots = "/v1/flows/{flow}/slots";
  router.add("GET", slots, Access::kRead, services.bind(get_slots));
  router.add("POST", slots, Access::kRun, services.bind(post_slot));
}

}  // namespace flow

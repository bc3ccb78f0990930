#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/deliveries.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/triggers/registry.hpp"
#include "daemon/triggers/replay.hpp"
#include "daemon/triggers/views.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// The history of a deleted flow or a removed trigger can still be asked for.
DeliveryFilter requested_deliveries(Database& db, const Request& request) {
  DeliveryFilter filter{.org = request.org, .limit = page_size(request)};
  if (const auto before = request.query_integer("before")) filter.before = DeliveryKey{*before};
  if (const auto name = request.query("outcome")) filter.outcome = parse_delivery_outcome(*name);
  if (const auto flow = queried_flow(db, request)) filter.flow = flow->key;
  if (const auto name = request.query("trigger")) {
    const bool is_id = name->starts_with(kTriggerIdPrefix);
    filter.trigger_id = is_id ? *name : find_trigger(db, request.org, *name).id;
  }
  return filter;
}

DeliveryView view_with_other_runs(Database& db, const DeliveryRecord& row) {
  DeliveryView delivery = delivery_view(db, row);
  delivery.other_run_ids = store::other_runs_of(db, row);
  return delivery;
}

WallTime deliveries_since(const Request& request) {
  const std::optional<Duration> since = request.query_duration("since");
  return since ? wall_now() - *since : WallTime::min();
}

Response get_owed_deliveries(Services& services, const Request& request) {
  return Response::json(services.readers.read([&](Database& db) {
    DeliveryFilter filter = requested_deliveries(db, request);
    filter.outcome = filter.outcome.value_or(DeliveryOutcome::kRefused);
    DeliveryPage page;
    for (const DeliveryRecord& row : deliveries_to_replay(db, filter, deliveries_since(request)))
      page.deliveries.push_back(delivery_view(db, row));
    return page;
  }));
}

Response get_deliveries(Services& services, const Request& request) {
  if (request.query_flag("owed")) return get_owed_deliveries(services, request);
  return Response::json(services.readers.read([&](Database& db) {
    DeliveryFilter filter = requested_deliveries(db, request);
    const std::size_t limit = filter.limit++;
    std::vector<DeliveryRecord> rows = store::list_deliveries(db, filter);
    std::erase_if(rows, [first = deliveries_since(request)](const DeliveryRecord& row) {
      return row.created_at < first;
    });
    const bool more = rows.size() > limit;
    if (more) rows.pop_back();
    DeliveryPage page;
    if (more) page.next = number_of(rows.back().key);
    for (const DeliveryRecord& row : rows) page.deliveries.push_back(view_with_other_runs(db, row));
    return page;
  }));
}

Response get_delivery(Services& services, const Request& request) {
  return Response::json(services.readers.read([&](Database& db) {
    const DeliveryRecord row = find_delivery(db, request.org, request.parameter("delivery"));
    DeliveryView delivery = view_with_other_runs(db, row);
    delivery.payload = RawJson{store::get_payload(db, row.cause.payload).shown};
    return delivery;
  }));
}

struct ReplayDelivery {
  const Request& request;

  Verdict operator()(Transaction& tx) const {
    const DeliveryRecord original =
        find_delivery(tx.db, request.org, request.parameter("delivery"));
    const Firing firing =
        request.query_flag("owed") ? replay_if_owed(tx, original) : replay_delivery(tx, original);
    if (firing.error) return *firing.error;
    return Json(delivery_view(tx.db, firing.delivery));
  }
};

Response post_replay(Services& services, const Request& request) {
  return write_or_refuse(services, request, 201, ReplayDelivery{request});
}

}  // namespace

void add_delivery_routes(Router& router, Services& services) {
  router.add("GET", "/v1/deliveries", Access::kRead, services.bind(get_deliveries));
  router.add("GET", "/v1/deliveries/{delivery}", Access::kRead, services.bind(get_delivery));
  router.add("POST", "/v1/deliveries/{delivery}/replay", Access::kRun, services.bind(post_replay));
}

}  // namespace flow

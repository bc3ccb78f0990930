#include <fmt/format.h>

#include <functional>

#include "daemon/api/await.hpp"
#include "daemon/api/caller.hpp"
#include "daemon/api/drain_view.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/admission/drain.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/store/readers.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr std::size_t kLongestDrainReason = 500;
/// A wait notices a resume only by looking.
constexpr Duration kTimeBetweenDrainLooks = std::chrono::seconds(1);

DrainList drain_list(Services& services, const Request& request) {
  return {services.readers.read([&](Database& db) { return drain_views(db, request); })};
}

DrainRecord drain_in_query(Services& services, const Request& request) {
  const auto flow = services.readers.read([&](Database& db) { return queried_flow(db, request); });
  const bool everywhere = request.query_flag("all_orgs");
  if (flow && everywhere) throw invalid("Give either 'flow' or 'all_orgs'");
  if (flow)
    return {.org = request.org, .flow = flow->key, .flow_name = flow_name_for(*flow, request.org)};
  return {.org = everywhere ? "" : request.org};
}

DrainRecord drain_with_id(Database& db, const Request& request, const std::string& id) {
  for (DrainRecord& drain : store::drains_of(db, request.org)) {
    if (std::to_string(number_of(drain.key)) == id) return std::move(drain);
  }
  throw not_found(
      fmt::format("There is no drain {}. If there was, `flowctl resume` has ended it", id));
}

Response drain_reply(Services& services, const Request& request, const std::string& id) {
  return Response::json(services.readers.read(
      [&](Database& db) { return drain_view(db, request, drain_with_id(db, request, id)); }));
}

void await_drained(Services& services, const Request& request, const std::string& id) {
  request.will_wait();
  free_callers_worker(services, request);
  while (true) {
    const DrainedRuns runs = services.readers.read([&](Database& db) {
      return visible_drained_runs(db, request, drain_with_id(db, request, id));
    });
    if (runs.oldest.empty()) return;
    const Watch watch(services.engine.changes(), runs.oldest.front(), Watch::Detail::kEndOnly);
    if (await_readable(request, watch.fd(), kTimeBetweenDrainLooks) == Awaited::kCallerLeft) return;
  }
}

Response get_drains(Services& services, const Request& request) {
  return Response::json(drain_list(services, request));
}

Response get_drain(Services& services, const Request& request) {
  if (request.query_flag("wait")) await_drained(services, request, request.parameter("drain"));
  return drain_reply(services, request, request.parameter("drain"));
}

struct BeginDrain {
  const DrainRecord& wanted;
  const std::string& asker;

  Json operator()(Transaction& tx) const { return begin_drain(tx, wanted, asker).key; }
};

Response post_drain(Services& services, const Request& request) {
  const Json body = request.json_with({"reason"});
  DrainRecord wanted = drain_in_query(services, request);
  wanted.reason = optional_string(body, "reason").value_or("");
  if (wanted.reason.size() > kLongestDrainReason)
    throw invalid(fmt::format("A reason has at most {} bytes", kLongestDrainReason));
  const Json id = write_once(services, request, BeginDrain{wanted, request.org});
  return drain_reply(services, request, json_as_text(id));
}

struct EndDrain {
  const DrainRecord& wanted;
  const std::string& asker;

  Json operator()(Transaction& tx) const { return end_drain(tx, wanted, asker); }
};

Response delete_drain(Services& services, const Request& request) {
  const DrainRecord wanted = drain_in_query(services, request);
  const Json resumed = write_once(services, request, EndDrain{wanted, request.org});
  DrainList list = drain_list(services, request);
  list.resumed = resumed.get<bool>();
  return Response::json(list);
}

}  // namespace

void add_drain_routes(Router& router, Services& services) {
  router.add("GET", "/v1/drains", Access::kRead, services.bind(get_drains));
  router.add("POST", "/v1/drains", Access::kAdmin, services.bind(post_drain));
  router.add("DELETE", "/v1/drains", Access::kAdmin, services.bind(delete_drain));
  router.add("GET", "/v1/drains/{drain}", Access::kRead, services.bind(get_drain));
}

}  // namespace flow

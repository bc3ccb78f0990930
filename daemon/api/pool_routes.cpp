#include <functional>

#include "daemon/api/routes.hpp"
#include "daemon/api/services.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/admission/pools.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/http/router.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/limits.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostPlacesShown = 100;

std::vector<PlaceView> place_views(Database& db, PoolKey pool, bool held) {
  std::vector<PlaceView> views;
  for (const PlaceRecord& place : store::places_in(db, pool, held, kMostPlacesShown)) {
    const RunRecord run = store::get_run(db, place.run);
    views.push_back(
        {run.id.text, run.flow_name, store::get_step(db, place.step).name, place.since});
  }
  return views;
}

PoolView pool_view(Database& db, const PoolRecord& pool) {
  return {.name = pool.name,
          .size = pool.size,
          .in_use = store::count_places(db, pool.key, true),
          .waiting = store::count_places(db, pool.key, false),
          .holders = place_views(db, pool.key, true),
          .waiters = place_views(db, pool.key, false)};
}

Response get_pools(Services& services, const Request& request) {
  return Response::json(services.readers.read([&](Database& db) {
    PoolList list;
    for (const PoolRecord& pool : store::list_pools(db, request.org))
      list.pools.push_back(pool_view(db, pool));
    return list;
  }));
}

Response get_one_pool(Services& services, const Request& request) {
  return Response::json(services.readers.read([&](Database& db) {
    return pool_view(db, pool_named(db, request.org, request.parameter("pool")));
  }));
}

struct SetPool {
  const Request& request;
  std::int64_t size;

  Json operator()(Transaction& tx) const {
    set_pool(tx, request.org, request.parameter("pool"), size);
    return Json();
  }
};

Response put_pool(Services& services, const Request& request) {
  const Json body = request.json_with({"size"});
  const auto size = optional_integer(body, "size");
  if (!size) throw invalid("'size' is required: the number of places");
  write_once(services, request, SetPool{request, *size});
  return get_one_pool(services, request);
}

struct RemovePool {
  const Request& request;

  Json operator()(Transaction& tx) const {
    remove_pool(tx, request.org, request.parameter("pool"));
    return Json{{"name", request.parameter("pool")}, {"deleted", true}};
  }
};

Response delete_one_pool(Services& services, const Request& request) {
  return Response::json(write_once(services, request, RemovePool{request}));
}

}  // namespace

void add_pool_routes(Router& router, Services& services) {
  router.add("GET", "/v1/pools", Access::kRead, services.bind(get_pools));
  router.add("GET", "/v1/pools/{pool}", Access::kRead, services.bind(get_one_pool));
  router.add("PUT", "/v1/pools/{pool}", Access::kAdmin, services.bind(put_pool));
  router.add("DELETE", "/v1/pools/{pool}", Access::kAdmin, services.bind(delete_one_pool));
}

}  // namespace flow

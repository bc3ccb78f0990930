#include "daemon/api/routes.hpp"
#include "shared/base/error.hpp"

namespace flow {

void add_routes(Router& router, Services& services) {
  add_start_routes(router, services);
  add_run_routes(router, services);
  add_log_routes(router, services);
  add_search_routes(router, services);
  add_waiting_routes(router, services);
  add_activity_routes(router, services);
  add_queue_routes(router, services);
  add_pool_routes(router, services);
  add_lease_routes(router, services);
  add_flow_routes(router, services);
  add_limit_routes(router, services);
  add_secret_routes(router, services);
  add_checkpoint_routes(router, services);
  add_ingress_routes(router, services);
  add_delivery_routes(router, services);
  add_backfill_routes(router, services);
  add_upkeep_routes(router, services);
  add_drain_routes(router, services);
}

std::size_t page_size(const Request& request, const std::string& cursor) {
  constexpr std::int64_t kUsual = 20;
  constexpr std::int64_t kLargest = 1000;
  const std::int64_t limit = request.query_integer("limit").value_or(kUsual);
  if (limit < 1 || limit > kLargest) {
    throw invalid("'limit' must be 1 to 1000: for more, pass the reply's `next` as '" + cursor +
                  '\'');
  }
  return static_cast<std::size_t>(limit);
}

}  // namespace flow

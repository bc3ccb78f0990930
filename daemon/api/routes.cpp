#include "daemon/api/routes.hpp"

namespace flow {

void add_routes(Router& router, Services& services) {
  add_start_routes(router, services);
  add_run_routes(router, services);
  add_log_routes(router, services);
  add_search_routes(router, services);
  add_waiting_routes(router, services);
  add_queue_routes(router, services);
  add_pool_routes(router, services);
  add_lease_routes(router, services);
  add_flow_routes(router, services);
  add_secret_routes(router, services);
  add_checkpoint_routes(router, services);
  add_ingress_routes(router, services);
  add_delivery_routes(router, services);
  add_upkeep_routes(router, services);
}

}  // namespace flow

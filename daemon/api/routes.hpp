#pragma once

#include <cstddef>
#include "daemon/api/services.hpp"
#include "daemon/http/message.hpp"
#include "daemon/http/router.hpp"

namespace flow {

class Summarizer;
class Triggers;

void add_routes(Router& router, Services& services);

void add_checkpoint_routes(Router& router, Services& services);
void add_activity_routes(Router& router, Services& services);
void add_delivery_routes(Router& router, Services& services);
void add_drain_routes(Router& router, Services& services);
void add_flow_routes(Router& router, Services& services);
void add_ingress_routes(Router& router, Services& services);
void add_lease_routes(Router& router, Services& services);
void add_log_routes(Router& router, Services& services);
void add_pool_routes(Router& router, Services& services);
void add_queue_routes(Router& router, Services& services);
void add_run_routes(Router& router, Services& services);
void add_search_routes(Router& router, Services& services);
void add_secret_routes(Router& router, Services& services);
void add_slot_routes(Router& router, Services& services);
void add_start_routes(Router& router, Services& services);
void add_stats_routes(Router& router, Services& services, Summarizer& summarizer);
void add_trigger_routes(Router& router, Services& services, const Triggers& triggers);
void add_upkeep_routes(Router& router, Services& services);
void add_waiting_routes(Router& router, Services& services);

/// The query's `limit`. Throws Error.
std::size_t page_size(const Request& request);

}  // namespace flow

#pragma once

#include <cstddef>
#include <string>
#include <vector>
#include "daemon/api/services.hpp"
#include "daemon/http/message.hpp"
#include "daemon/http/router.hpp"

namespace flow {

class Lifetime;
class Summarizer;
class Tokens;
class Triggers;

/// All of the next group.
void add_routes(Router& router, Services& services);

void add_activity_routes(Router& router, Services& services);
void add_backfill_routes(Router& router, Services& services);
void add_checkpoint_routes(Router& router, Services& services);
void add_delivery_routes(Router& router, Services& services);
void add_drain_routes(Router& router, Services& services);
void add_flow_routes(Router& router, Services& services);
void add_ingress_routes(Router& router, Services& services);
void add_lease_routes(Router& router, Services& services);
void add_limit_routes(Router& router, Services& services);
void add_log_routes(Router& router, Services& services);
void add_pool_routes(Router& router, Services& services);
void add_queue_routes(Router& router, Services& services);
void add_run_routes(Router& router, Services& services);
void add_search_routes(Router& router, Services& services);
void add_secret_routes(Router& router, Services& services);
void add_start_routes(Router& router, Services& services);
void add_upkeep_routes(Router& router, Services& services);
void add_waiting_routes(Router& router, Services& services);

// These need more than the services, so main.cpp adds them.
void add_stats_routes(Router& router, Services& services, Summarizer& summarizer);
void add_token_routes(Router& router, Services& services, Tokens& tokens);
void add_trigger_routes(Router& router, Services& services, const Triggers& triggers);
/// Status, stop, health, and the list of all the router's routes.
void add_daemon_routes(Router& router, Services& services, Lifetime& lifetime,
                       const std::vector<std::string>& addresses);

/// The query's `limit`. `cursor` is its name for where a page starts. Throws Error.
std::size_t page_size(const Request& request, const std::string& cursor = "before");

}  // namespace flow

#pragma once

#include <string>
#include <vector>

#include "daemon/api/services.hpp"
#include "daemon/http/router.hpp"

namespace flow {

class Lifetime;

/// Status, stop, health, and the list of all the router's routes.
void add_daemon_routes(Router& router, Services& services, Lifetime& lifetime,
                       const std::vector<std::string>& addresses);

}  // namespace flow

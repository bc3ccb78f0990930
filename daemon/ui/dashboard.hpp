#pragma once

#include "daemon/api/services.hpp"
#include "daemon/http/router.hpp"

namespace flow {

/// POST /v1/ui, which makes links. Nothing listens on loopback until the first is asked for.
void add_dashboard_routes(Router& router, Services& services);

}  // namespace flow

#include "daemon/api/routes.hpp"

namespace flow {

void add_routes(Router& /*router*/, Services& /*services*/) {}

}  // namespace flow

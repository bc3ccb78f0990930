#pragma once

#include <string>

#include "shared/protocol/drains.hpp"

namespace flow {

/// "deploy is drained since ... (5m ago): moving the database"
std::string drain_text(const DrainView& drain);

}  // namespace flow

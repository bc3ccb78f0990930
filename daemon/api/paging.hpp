#pragma once

#include <cstddef>

#include "daemon/http/message.hpp"

namespace flow {

/// The query's `limit`. Throws Error.
std::size_t page_size(const Request& request);

}  // namespace flow

#pragma once

#include <cstdint>
#include <string>

namespace flow {

/// Bytes, rounded for people.
std::string format_size(std::int64_t size);

}  // namespace flow

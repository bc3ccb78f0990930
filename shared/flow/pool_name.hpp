#pragma once

#include <string>
#include <string_view>

namespace flow {

bool is_pool_name(std::string_view name);
/// What to tell whoever gave one that is not.
std::string not_a_pool_name(std::string_view name);

}  // namespace flow

#pragma once

#include <nlohmann/json_fwd.hpp>

namespace flow {

using Json = nlohmann::json;

}  // namespace flow

#pragma once

#include <string>

#include "shared/base/json_fwd.hpp"

namespace flow {

/// A canonical definition as YAML for people to read and edit. It loads to the same definition.
std::string to_yaml(const Json& definition);

}  // namespace flow

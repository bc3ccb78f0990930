#pragma once

#include <string>

#include "shared/protocol/home.hpp"

namespace flow {

struct ServiceUnit {
  std::string name;
  std::string path;
};

/// Writes the systemd user unit that serves this home, or writes it anew. Throws.
ServiceUnit install_service_unit(const Home& home);

}  // namespace flow

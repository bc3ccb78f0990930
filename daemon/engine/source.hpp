#pragma once

#include <map>
#include <string>

#include "shared/protocol/ids.hpp"

namespace flow {

/// Where a definition came from, and what its child files held at that time.
struct Source {
  std::string path;
  std::map<std::string, VersionKey> children;  ///< By path, at every depth.

  [[nodiscard]] std::string directory() const;
  [[nodiscard]] std::string encode() const;
  static Source decode(const std::string& text);
};

}  // namespace flow

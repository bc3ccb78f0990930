#pragma once

#include <string>

namespace flow {

/// Stored bytes that are not text.
struct Blob {
  std::string bytes;
  bool operator==(const Blob&) const = default;
};

}  // namespace flow

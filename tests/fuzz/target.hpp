#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "shared/base/error.hpp"

namespace flow {

/// Each target defines this. Any exception that leaves it is a finding.
void fuzz_one(std::string_view bytes);

inline void expect(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "It is false that %s\n", claim);
  std::abort();
}

/// What `read` gives, or nothing where it refuses its input in the proper way.
template <typename Read>
auto unless_refused(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace flow

// NOLINTNEXTLINE(misc-definitions-in-headers): a target is one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  flow::fuzz_one({reinterpret_cast<const char*>(data), size});
  return 0;
}

#include "shared/protocol/ids.hpp"

#include <fmt/format.h>

#include <charconv>

#include "shared/base/bytes.hpp"

namespace flow {
namespace {

constexpr std::size_t kRequestTimeDigits = 12;
constexpr std::size_t kRequestRandomCharacters = 16;

}  // namespace

std::string new_request_id() {
  return fmt::format("{:0{}x}t{}", wall_now().time_since_epoch().count(), kRequestTimeDigits,
                     random_id(kRequestRandomCharacters));
}

std::optional<WallTime> time_of_request_id(std::string_view id) {
  if (id.size() != kRequestTimeDigits + 1 + kRequestRandomCharacters) return std::nullopt;
  std::int64_t milliseconds = 0;
  const char* end = std::from_chars(id.data(), id.data() + id.size(), milliseconds, 16).ptr;
  if (end != &id[kRequestTimeDigits] || *end != 't') return std::nullopt;
  return WallTime(Duration(milliseconds));
}

}  // namespace flow

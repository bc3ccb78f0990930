#include "shared/flow/pool_name.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

constexpr std::size_t kLongestPoolName = 64;

}  // namespace

bool is_pool_name(std::string_view name) {
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  return !name.empty() && name.size() <= kLongestPoolName && absl::ascii_isalnum(name.front()) &&
         std::ranges::all_of(name, fits);
}

std::string not_a_pool_name(std::string_view name) {
  return fmt::format(
      "'{}' cannot name a pool; use up to {} letters, digits, _, - and ., and begin with a letter "
      "or digit",
      excerpt(name), kLongestPoolName);
}

}  // namespace flow

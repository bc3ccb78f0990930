#include "daemon/http/access.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

constexpr std::array kTokenScopes = {Access::kRead, Access::kRun, Access::kSignal, Access::kApprove,
                                     Access::kAdmin};

Access token_scope_named(std::string_view name) {
  for (const Access scope : kTokenScopes) {
    if (name_of(scope) == name) return scope;
  }
  throw invalid(fmt::format(
      "There is no scope '{}'. The scopes are read, run, signal, approve and admin", name));
}

}  // namespace

std::string_view name_of(Access access) {
  constexpr std::array kNames = {"public", "read", "run", "signal", "approve", "admin"};
  return kNames.at(static_cast<std::size_t>(access));
}

Scopes Scopes::parse(std::string_view text) {
  Scopes scopes;
  do {
    scopes.add(token_scope_named(trimmed(take_until(text, ','))));
  } while (!text.empty());
  return scopes;
}

Scopes& Scopes::add(Access access) {
  bits_ |= 1U << static_cast<unsigned>(access);
  return *this;
}

bool Scopes::holds(Access access) const {
  return (bits_ & (1U << static_cast<unsigned>(access))) != 0;
}

bool Scopes::allow(Access access) const {
  return access == Access::kPublic || holds(access) || holds(Access::kAdmin);
}

std::vector<std::string> Scopes::names() const {
  std::vector<std::string> names;
  for (const Access scope : kTokenScopes) {
    if (holds(scope)) names.emplace_back(name_of(scope));
  }
  return names;
}

std::string Scopes::text() const { return fmt::format("{}", fmt::join(names(), ",")); }

void check_plain_name(std::string_view name, std::string_view what) {
  constexpr std::size_t kLongest = 64;
  const bool plain = std::ranges::all_of(name, [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
  });
  if (plain && !name.empty() && name.size() <= kLongest) return;
  throw invalid(fmt::format("'{}' cannot name {}: use 1 to {} letters, digits, '.', '_' or '-'",
                            name.substr(0, 2 * kLongest), what, kLongest));
}

}  // namespace flow

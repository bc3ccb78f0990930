#include "daemon/ui/links.hpp"

#include "shared/base/bytes.hpp"

namespace flow {

std::string LinkSecrets::issue(LinkGrant grant, WallTime valid_until) {
  constexpr std::size_t kLength = 32;
  std::string secret = random_id(kLength);
  const WallTime now = wall_now();
  const std::scoped_lock lock(mutex_);
  std::erase_if(by_digest_, [now](const auto& entry) { return entry.second.valid_until <= now; });
  by_digest_.emplace(digest(secret), Entry{std::move(grant), valid_until});
  return secret;
}

std::optional<LinkGrant> LinkSecrets::find(std::string_view secret) {
  return look_up(secret, false);
}

std::optional<LinkGrant> LinkSecrets::take(std::string_view secret) {
  return look_up(secret, true);
}

std::optional<LinkGrant> LinkSecrets::look_up(std::string_view secret, bool use_up) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_digest_.find(digest(secret));
  if (found == by_digest_.end() || found->second.valid_until <= wall_now()) return std::nullopt;
  LinkGrant grant = found->second.grant;
  if (use_up) by_digest_.erase(found);
  return grant;
}

}  // namespace flow

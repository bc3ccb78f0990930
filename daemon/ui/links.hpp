#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "shared/base/time.hpp"

namespace flow {

/// What a dashboard link allows.
struct LinkGrant {
  std::string user;  ///< Whom approvals are recorded for.
  std::string org;   ///< Where the page starts.
  WallTime expires_at{};
};

/// Random secrets, each of which stands for a grant until a time. Only their digests are kept, and
/// only in memory: whoever listens on the port after this daemon learns nothing of use from a tab
/// that is still open. Safe from any thread.
class LinkSecrets {
 public:
  std::string issue(LinkGrant grant, WallTime valid_until);
  [[nodiscard]] std::optional<LinkGrant> find(std::string_view secret);
  /// As `find`, but only once.
  std::optional<LinkGrant> take(std::string_view secret);

 private:
  struct Entry {
    LinkGrant grant;
    WallTime valid_until;
  };

  std::optional<LinkGrant> look_up(std::string_view secret, bool use_up);

  std::mutex mutex_;
  std::map<std::string, Entry> by_digest_;
};

}  // namespace flow

#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "daemon/http/access.hpp"
#include "daemon/http/message.hpp"

namespace flow {

class Readers;

/// Knows a caller by its token. All tokens are held in memory, so a wrong one costs no query.
class Tokens {
 public:
  explicit Tokens(Readers& readers) : readers_(readers) {}

  /// Throws StorageError.
  std::optional<Identity> identify(std::string_view token);
  /// Call it after a commit that changed the tokens, and before saying so.
  void reread();

 private:
  using ByDigest = std::unordered_map<std::string, Identity>;

  [[nodiscard]] ByDigest load() const;

  Readers& readers_;
  std::mutex mutex_;
  std::optional<ByDigest> known_;
};

/// On the socket, whose peer is the daemon's own user. With `replaceable`, a newer flowctl is told
/// to replace this daemon. Throws Error.
Identity authenticate_local(const Request& request, bool replaceable);

/// On TCP. Throws Error.
Identity authenticate_bearer(const Request& request, Tokens& tokens);

/// Whether the request comes from a flowctl of a later version than this program's.
bool is_from_newer_flowctl(const Request& request);
/// On the socket: whether it is spared restrictions that the daemon has from its first caller.
bool is_from_freer_flowctl(const Request& request);

}  // namespace flow

#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "daemon/api/services.hpp"
#include "daemon/http/router.hpp"

namespace flow {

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

void add_token_routes(Router& router, Services& services, Tokens& tokens);

}  // namespace flow

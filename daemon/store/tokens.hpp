#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/blob.hpp"
#include "shared/base/time.hpp"

namespace flow {

class Database;

struct TokenRecord {
  std::int64_t key = 0;
  std::string id;
  std::string org;
  std::string name;
  std::string scopes;  ///< With commas between them.
  Blob digest;         ///< The token itself is never stored.
  WallTime created_at{};
};

}  // namespace flow

namespace flow::store {

void insert_token(Database& db, TokenRecord& token);
/// By its id, or by its name in the organization.
std::optional<TokenRecord> find_token(Database& db, const std::string& org,
                                      const std::string& id_or_name);
std::optional<TokenRecord> find_token_with_digest(Database& db, const Blob& digest);
void delete_token(Database& db, const TokenRecord& token);
/// Of every organization, oldest first.
std::vector<TokenRecord> list_tokens(Database& db);

}  // namespace flow::store

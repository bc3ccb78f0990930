#include "daemon/store/tokens.hpp"

#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<TokenRecord>& token_table() {
  static const Table<TokenRecord> table("tokens",
                                        {{"id", &TokenRecord::id},
                                         {"org", &TokenRecord::org},
                                         {"name", &TokenRecord::name},
                                         {"scopes", &TokenRecord::scopes},
                                         {"digest", &TokenRecord::digest},
                                         {"created_at", &TokenRecord::created_at}},
                                        {});
  return table;
}

}  // namespace

void insert_token(Database& db, TokenRecord& token) { token_table().insert(db, token); }

std::optional<TokenRecord> find_token(Database& db, const std::string& org,
                                      const std::string& id_or_name) {
  return token_table().one(db, "WHERE id = ?2 OR (org = ?1 AND name = ?2)", org, id_or_name);
}

std::optional<TokenRecord> find_token_with_digest(Database& db, const Blob& digest) {
  return token_table().one(db, "WHERE digest = ?", digest);
}

void delete_token(Database& db, const TokenRecord& token) {
  db.execute("DELETE FROM tokens WHERE key = ?", token.key);
}

std::vector<TokenRecord> list_tokens(Database& db) { return token_table().all(db, "ORDER BY key"); }

}  // namespace flow::store

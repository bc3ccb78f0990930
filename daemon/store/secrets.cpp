#include "daemon/store/secrets.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

void put_secret(Database& db, const std::string& org, const SecretEntry& entry,
                const Blob& sealed) {
  db.execute("REPLACE INTO secrets VALUES (?, ?, ?, ?)", org, entry.name, entry.updated_at, sealed);
}

std::optional<Blob> find_secret(Database& db, const std::string& org, const std::string& name) {
  return db.one<Blob>("SELECT sealed FROM secrets WHERE org = ? AND name = ?", org, name);
}

bool delete_secret(Database& db, const std::string& org, const std::string& name) {
  db.execute("DELETE FROM secrets WHERE org = ? AND name = ?", org, name);
  return db.changes() > 0;
}

std::vector<SecretEntry> list_secrets(Database& db, const std::string& org) {
  std::vector<SecretEntry> entries;
  db.each(
      "SELECT name, updated_at FROM secrets WHERE org = ? ORDER BY name",
      [&](Query& row) { entries.push_back({row.read<std::string>(), row.read<WallTime>()}); }, org);
  return entries;
}

}  // namespace flow::store

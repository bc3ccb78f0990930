#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/blob.hpp"
#include "shared/base/time.hpp"

namespace flow {

class Database;

struct SecretEntry {
  std::string name;
  WallTime updated_at{};
};

}  // namespace flow

namespace flow::store {

void put_secret(Database& db, const std::string& org, const SecretEntry& entry, const Blob& sealed);
std::optional<Blob> find_secret(Database& db, const std::string& org, const std::string& name);
/// False where there was none.
bool delete_secret(Database& db, const std::string& org, const std::string& name);
std::vector<SecretEntry> list_secrets(Database& db, const std::string& org);

}  // namespace flow::store

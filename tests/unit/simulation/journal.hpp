#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace flow {
class Database;
}

namespace flow::test {

/// One change of a row. SQL triggers write it in the same transaction, so the model sees exactly
/// what was committed, in order, and does not rely on the engine to tell it.
struct Entry {
  std::int64_t position = 0;
  std::string what;  ///< See journal.cpp for what the other members then hold.
  std::int64_t key = 0;
  std::int64_t owner = 0;
  std::int64_t parent = 0;
  std::int64_t state = 0;
  std::int64_t number = 0;
  std::string name;
  std::string org;
  std::string detail;
};

void install_journal(Database& db);
std::int64_t journal_position(Database& db);
/// For what only a caller knows.
void add_to_journal(Database& db, const std::string& what, const std::string& name);
std::vector<Entry> journal_after(Database& db, std::int64_t position);

}  // namespace flow::test

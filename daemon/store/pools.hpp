#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shared/base/time.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

class Database;

enum class PoolKey : std::int64_t {};
enum class PlaceKey : std::int64_t {};

struct PoolRecord {
  PoolKey key{};
  std::string org;
  std::string name;
  std::int64_t size = 0;
};

/// A step that holds a place in a pool, or waits for one. Keys are in order of arrival.
struct PlaceRecord {
  PlaceKey key{};
  PoolKey pool{};
  RunKey run{};
  StepKey step{};
  bool held = false;
  WallTime since{};
};

namespace store {

void insert_pool(Database& db, PoolRecord& pool);
void update_pool(Database& db, const PoolRecord& pool);
void delete_pool(Database& db, PoolKey key);
PoolRecord get_pool(Database& db, PoolKey key);
std::optional<PoolRecord> find_pool(Database& db, const std::string& org, const std::string& name);
/// By name.
std::vector<PoolRecord> list_pools(Database& db, const std::string& org);

void insert_place(Database& db, PlaceRecord& place);
void update_place(Database& db, const PlaceRecord& place);
void delete_place(Database& db, PlaceKey key);
std::optional<PlaceRecord> find_place(Database& db, StepKey step);
/// Its holders or its waiters, in order of arrival.
std::vector<PlaceRecord> places_in(Database& db, PoolKey pool, bool held, std::size_t limit);
std::int64_t count_places(Database& db, PoolKey pool, bool held);
std::vector<PoolKey> pools_awaited_by(Database& db, RunKey run);

}  // namespace store
}  // namespace flow

#include "daemon/store/pools.hpp"

#include "daemon/store/database.hpp"
#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<PoolRecord>& pool_table() {
  using R = PoolRecord;
  static const Table<R> table("pools", {{"org", &R::org}, {"name", &R::name}},
                              {{"size", &R::size}});
  return table;
}

const Table<PlaceRecord>& place_table() {
  using R = PlaceRecord;
  static const Table<R> table("pool_places",
                              {{"pool", &R::pool}, {"run", &R::run}, {"step", &R::step}},
                              {{"held", &R::held}, {"since", &R::since}});
  return table;
}

}  // namespace

void insert_pool(Database& db, PoolRecord& pool) { pool_table().insert(db, pool); }

void update_pool(Database& db, const PoolRecord& pool) { pool_table().update(db, pool); }

void delete_pool(Database& db, PoolKey key) { db.execute("DELETE FROM pools WHERE key = ?", key); }

PoolRecord get_pool(Database& db, PoolKey key) { return pool_table().get(db, key); }

std::optional<PoolRecord> find_pool(Database& db, const std::string& org, const std::string& name) {
  return pool_table().one(db, "WHERE org = ? AND name = ?", org, name);
}

std::vector<PoolRecord> list_pools(Database& db, const std::string& org) {
  return pool_table().all(db, "WHERE org = ? ORDER BY name", org);
}

void insert_place(Database& db, PlaceRecord& place) { place_table().insert(db, place); }

void update_place(Database& db, const PlaceRecord& place) { place_table().update(db, place); }

void delete_place(Database& db, PlaceKey key) {
  db.execute("DELETE FROM pool_places WHERE key = ?", key);
}

std::optional<PlaceRecord> find_place(Database& db, StepKey step) {
  return place_table().one(db, "WHERE step = ?", step);
}

std::vector<PlaceRecord> places_in(Database& db, PoolKey pool, bool held, std::size_t limit) {
  return place_table().all(db, "WHERE pool = ? AND held = ? ORDER BY key LIMIT ?", pool, held,
                           limit);
}

std::int64_t count_places(Database& db, PoolKey pool, bool held) {
  return db
      .one<std::int64_t>("SELECT count(*) FROM pool_places WHERE pool = ? AND held = ?", pool, held)
      .value_or(0);
}

std::vector<PoolKey> pools_awaited_by(Database& db, RunKey run) {
  return db.all<PoolKey>("SELECT DISTINCT pool FROM pool_places WHERE run = ? AND NOT held", run);
}

}  // namespace flow::store

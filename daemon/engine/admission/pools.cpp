#include "daemon/engine/admission/pools.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/engine/admission/endless_waits.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/steps/service.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/suggest.hpp"
#include "shared/flow/names.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostPoolHoldersNamed = 10;

std::int64_t free_places(Database& db, const PoolRecord& pool) {
  return std::max<std::int64_t>(pool.size - store::count_places(db, pool.key, true), 0);
}

std::vector<std::string> pool_holders(Database& db, PoolKey pool) {
  std::vector<std::string> runs;
  for (const PlaceRecord& place : store::places_in(db, pool, true, kMostPoolHoldersNamed)) {
    const std::string id = store::get_run(db, place.run).id.text;
    if (!std::ranges::contains(runs, id)) runs.push_back(id);
  }
  return runs;
}

std::string endless_wait_message(const PoolRecord& pool) {
  return fmt::format(
      "Waiting for the pool '{0}' would never end, as the steps that hold its {1} place(s) are "
      "waiting for this one. Take `pool` off the outer step, or enlarge it with `flowctl pool set "
      "{0} {2}`",
      pool.name, pool.size, pool.size + 1);
}

/// With fewer places, those that are left may all be held by steps that wait for the pool.
void require_no_endless_wait(Transaction& tx, const PoolRecord& pool) {
  if (!pool_wait_is_endless(tx, pool, StepKey{})) return;
  throw conflict(fmt::format(
      "With {} place(s), steps that hold the pool '{}' would wait for it for ever. Let them end "
      "first",
      pool.size, pool.name));
}

}  // namespace

PoolRecord set_pool(Transaction& tx, const std::string& org, const std::string& name,
                    std::int64_t size) {
  if (!is_pool_name(name)) throw invalid(not_a_pool_name(name));
  if (size < 1 || size > kLargestPool)
    throw invalid(fmt::format("A pool has 1 to {} places, not {}", kLargestPool, size));
  PoolRecord pool =
      store::find_pool(tx.db, org, name).value_or(PoolRecord{.org = org, .name = name});
  const bool shrinks = size < std::exchange(pool.size, size);
  is_set(pool.key) ? store::update_pool(tx.db, pool) : store::insert_pool(tx.db, pool);
  if (shrinks) require_no_endless_wait(tx, pool);
  give_out_places(tx, pool.key);
  tx.announce_change(org);
  tx.log("pool_set", {{"org", org}, {"pool", name}, {"size", size}});
  return pool;
}

void remove_pool(Transaction& tx, const std::string& org, const std::string& name) {
  const PoolRecord pool = pool_named(tx.db, org, name);
  if (const auto holders = pool_holders(tx.db, pool.key); !holders.empty()) {
    throw conflict(fmt::format("The pool '{}' is in use by run {}: let it end, or cancel it", name,
                               holders.front()));
  }
  store::delete_pool(tx.db, pool.key);
  tx.announce_change(org);
  tx.log("pool_removed", {{"org", org}, {"pool", name}});
}

PoolRecord pool_named(Database& db, const std::string& org, const std::string& name) {
  if (auto pool = store::find_pool(db, org, name)) return std::move(*pool);
  std::vector<std::string> names;
  for (const PoolRecord& pool : store::list_pools(db, org)) names.push_back(pool.name);
  const auto near = closest_match(name, names);
  throw Error(ErrorKind::kNotFound, "unknown_pool",
              fmt::format("No pool named '{}' in the organization '{}'. {}", name, org,
                          near ? fmt::format("Did you mean '{}'?", *near)
                               : fmt::format("`flowctl pool set {} SIZE` makes it", name)));
}

void require_pools(Transaction& tx, const std::string& org, const Target& target) {
  const auto require_those_of = [&](VersionKey version) {
    for (const std::string& name : tx.definition(version).pools) pool_named(tx.db, org, name);
  };
  require_those_of(target.version.key);
  for (const auto& [path, version] : Source::decode(target.source).children)
    require_those_of(version);
}

bool take_place(Transaction& tx, const ActiveStep& step) {
  const std::string name = inherited(step.spec, &Step::pool, std::string());
  if (name.empty() || step.awaits_condition() || ready_test_of(step.spec) != nullptr) return true;
  if (step.row.in_pool) return store::find_place(tx.db, step.row.key).value().held;
  const PoolRecord pool = pool_named(tx.db, step.run.org, name);
  const bool held =
      free_places(tx.db, pool) > 0 && store::places_in(tx.db, pool.key, false, 1).empty();
  if (!held && pool_wait_is_endless(tx, pool, step.row.key))
    throw conflict(endless_wait_message(pool));
  PlaceRecord place{{}, pool.key, step.run.key, step.row.key, held, tx.now.wall};
  store::insert_place(tx.db, place);
  step.row.in_pool = true;
  if (held) return true;
  step.row.waiting = wait_for_place(tx.db, step.row.key);
  enter_phase(tx, step, Phase::kAwaitingPlace);
  return false;
}

void give_up_place(Transaction& tx, StepRecord& step) {
  if (!std::exchange(step.in_pool, false)) return;
  const PlaceRecord place = store::find_place(tx.db, step.key).value();
  store::delete_place(tx.db, place.key);
  if (place.held) tx.freed_pools.insert(place.pool);
}

void give_out_places(Transaction& tx, PoolKey key) {
  const PoolRecord pool = store::get_pool(tx.db, key);
  const auto count = static_cast<std::size_t>(free_places(tx.db, pool));
  for (PlaceRecord& place : store::places_in(tx.db, key, false, count)) {
    place.held = true;
    place.since = tx.now.wall;
    store::update_place(tx.db, place);
    tx.defer({Task::Kind::kUsePlace, place.run, place.step});
  }
}

void use_place(Transaction& tx, const ActiveStep& step) {
  if (step.row.phase != Phase::kAwaitingPlace) return;  // It has been cancelled since.
  step.row.waiting.clear();
  continue_step(tx, step);
}

std::string wait_for_place(Database& db, StepKey step) {
  const auto place = store::find_place(db, step);
  if (!place) return "";
  return dump_json({{"pool", store::get_pool(db, place->pool).name},
                    {"holders", pool_holders(db, place->pool)}});
}

}  // namespace flow

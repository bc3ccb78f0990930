#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/store/pools.hpp"
#include "daemon/store/records.hpp"

// Pools bound the attempts that run at once, across all of an organization's flows.
namespace flow {

class Transaction;
struct ActiveStep;

inline constexpr std::int64_t kLargestPool = 10'000;

/// Makes the pool or changes its size. A smaller size ends no attempt.
PoolRecord set_pool(Transaction& tx, const std::string& org, const std::string& name,
                    std::int64_t size);
/// Throws Error while a step holds or waits for a place.
void remove_pool(Transaction& tx, const std::string& org, const std::string& name);

/// Throws Error where there is none of that name.
PoolRecord pool_named(Database& db, const std::string& org, const std::string& name);
/// The same for each pool that the flow or one of its child files names.
void require_pools(Transaction& tx, const std::string& org, const Target& target);

/// For a step whose next attempt is due: whether it may go on. If not, it waits, and is continued
/// when it has a place. Throws Error where that wait could never end.
bool take_place(Transaction& tx, const ActiveStep& step);
/// Once its attempt has ended, or it has. The caller saves the step.
void give_up_place(Transaction& tx, StepRecord& step);

/// Last in a transaction, so that no step is handed a place just as the same failure ends it.
void give_out_places(Transaction& tx, PoolKey key);
void use_place(Transaction& tx, const ActiveStep& step);

/// For StepRecord::waiting: its pool, and the first few of the runs that hold its places now.
std::string wait_for_place(Database& db, StepKey step);

}  // namespace flow

#pragma once

#include <string>

#include "daemon/engine/flows/lookup.hpp"

namespace flow {

class Transaction;

/// With every key, stated or not.

/// A version's limits and how much of them `org` has used. It asks admission itself, so it cannot
/// disagree with it.
Json limits_json(Transaction& tx, const std::string& org, const Target& target);

}  // namespace flow

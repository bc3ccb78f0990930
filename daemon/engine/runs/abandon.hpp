#pragma once

#include <string>

#include "shared/protocol/ids.hpp"

namespace flow {

class Transaction;

/// The last resort for a run that the engine cannot take further, such as one whose stored
/// definition no longer loads: it and its children fail, so that they hold no slot and block no
/// queue. Reads no definition, so no `finally` step runs.
void abandon_run(Transaction& tx, RunKey run, const std::string& cause);

}  // namespace flow

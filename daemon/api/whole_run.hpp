#pragma once

#include "daemon/engine/steps/group_output.hpp"
#include "daemon/store/records.hpp"
#include "shared/protocol/run.hpp"

namespace flow {

class Catalog;
class Database;
class Vault;

enum class StepOutputs : std::uint8_t { kAll, kOnlyAnswers };

/// A run with its input, output and steps. A small one is all read from `db`. A large one's steps
/// are read while it is written, a page at each call of `later`, so they may be newer than the
/// rest.
RunView whole_run(Database& db, Catalog& catalog, const RunRecord& run, const Vault* vault,
                  ReadLater later, StepOutputs outputs = StepOutputs::kAll);

}  // namespace flow

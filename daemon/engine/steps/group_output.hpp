#pragma once

#include "daemon/store/records.hpp"
#include "shared/base/json_text.hpp"

namespace flow {

class Database;
class Vault;

/// A step's output: with its secrets where there is a vault, and else masked. A group's is put
/// together from its members', as a list for `for_each` and an object by name for `parallel`.
JsonText output_of(Database& db, const Flow& flow, const StepRecord& step,
                   const Vault* vault = nullptr);

/// Whether its output is put together so. Schema 1 stored a group's output too.
bool has_output_of_members(const StepRecord& step);
bool has_list_output(const Flow& flow, const StepRecord& group);

}  // namespace flow

#pragma once

#include <functional>

#include "daemon/store/records.hpp"
#include "shared/base/json_text.hpp"

namespace flow {

class Database;
class JsonWriter;
class Vault;

/// Calls its argument on a snapshot, which it then gives up.
using ReadLater = std::function<void(const std::function<void(Database&)>&)>;

/// A step's output: with its secrets where there is a vault, and else masked. A group's is put
/// together from its members', as a list for `for_each` and an object by name for `parallel`.
JsonText output_of(Database& db, const Flow& flow, const StepRecord& step,
                   const Vault* vault = nullptr);

/// The same, holding only a page of members for each group that it is inside.
void write_output(JsonWriter& out, const ReadLater& later, const Flow& flow, const StepRecord& step,
                  const Vault* vault = nullptr);

}  // namespace flow

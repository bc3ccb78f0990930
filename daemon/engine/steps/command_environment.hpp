#pragma once

#include <string>
#include <vector>

#include "daemon/engine/step.hpp"
#include "daemon/exec/executor.hpp"

namespace flow {

/// The caller's variables, then secrets, inputs, `env` from the flow inwards, and our own.
/// `spec` has its program and directory. Throws Error.
std::vector<std::string> environment_for(Transaction& tx, const ActiveStep& step,
                                         const AttemptSpec& spec, std::int64_t attempt_number);

}  // namespace flow

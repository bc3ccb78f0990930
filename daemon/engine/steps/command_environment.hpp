#pragma once

#include <string>
#include <vector>

#include "daemon/engine/steps/step.hpp"
#include "daemon/executors/executor.hpp"

namespace flow {

/// The caller's variables, then secrets, inputs, `env` from the flow inwards, and our own.
/// `spec` has its program and directory. Throws Error.
std::vector<std::string> environment_for(Transaction& tx, const ActiveStep& step,
                                         const AttemptSpec& spec, std::int64_t attempt_number);

/// What a `flow` step's child inherits: the caller's variables, then the `env` of the step and the
/// groups around it. The flow's own `env` stays behind, as in GitHub Actions. Throws Error.
std::vector<std::string> environment_for_child(Transaction& tx, const ActiveStep& step);

}  // namespace flow

#pragma once

#include <optional>
#include <string>

#include "daemon/engine/steps/step.hpp"
#include "daemon/executors/executor.hpp"

namespace flow {

struct CommandFailure {
  const char* type;
  std::string message;
  bool retryable = true;
};

/// For any end but an exit with code 0.
CommandFailure describe_failure(const ActiveStep& step, const AttemptResult& result);

/// As a shell would report it; nothing where the command did not end by itself.
std::optional<int> exit_code_of(const AttemptResult& result);

}  // namespace flow

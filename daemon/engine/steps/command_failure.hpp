#pragma once

#include <string>

#include "daemon/engine/steps/step.hpp"
#include "daemon/executors/executor.hpp"
#include "shared/supervisor/exit_code.hpp"

namespace flow {

struct CommandFailure {
  const char* type;
  std::string message;
  bool retryable = true;
};

/// For any end but an exit with code 0.
CommandFailure describe_failure(const ActiveStep& step, const AttemptResult& result);

}  // namespace flow

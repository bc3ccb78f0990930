#pragma once

#include <string>

#include "daemon/engine/steps/step.hpp"
#include "daemon/executors/executor.hpp"

namespace flow {

struct Deadline {
  Duration length;
  std::string origin;  ///< Where it was set, for the message of a timeout.
};

Deadline deadline_of(const ActiveStep& step);
ExecutorKind executor_of(const ActiveStep& step);

/// All but the id of the step's next command. Throws Error for what no retry could mend.
AttemptSpec describe_command(Transaction& tx, const ActiveStep& step, std::int64_t attempt_number);

}  // namespace flow

#pragma once

#include "cli/framework/context.hpp"
#include "shared/protocol/caller.hpp"

namespace flow {

struct AttachedCommand {
  bool several_attempts = false;
  std::string timeout;  ///< As typed.
  bool log_stdout = false;
};

/// Starts the run that `body` describes, with this process's stdin and stdout, and gives the
/// command's exit code.
int exec_attached(Context& context, const AttachedCommand& command, Json body, Caller caller);

}  // namespace flow

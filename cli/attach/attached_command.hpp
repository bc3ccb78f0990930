#pragma once

#include "cli/attach/lease_renewer.hpp"
#include "cli/framework/context.hpp"
#include "shared/protocol/caller.hpp"

namespace flow {

struct AttachedCommand {
  bool several_attempts = false;
  std::string timeout;  ///< As typed.
  bool log_all = false;
  bool quiet = false;
  std::optional<LeasePlan> lease;  ///< Where the daemon is on another machine.
};

/// Posts `body` to `route`, runs the command as this process's own, and gives its exit code.
int exec_attached(Context& context, const AttachedCommand& command, const std::string& route,
                  Json body, Caller caller);

}  // namespace flow

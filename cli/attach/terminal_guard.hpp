#pragma once

#include <sys/types.h>

#include "shared/os/file.hpp"

namespace flow {

/// Puts the terminal's mode back as it is now, when this is destroyed or the process dies. A step
/// that is killed at a password prompt would otherwise leave it without echo.
class TerminalGuard {
 public:
  /// Does nothing in the background or in a pipeline, where the mode is another program's.
  TerminalGuard();
  TerminalGuard(const TerminalGuard&) = delete;
  TerminalGuard& operator=(const TerminalGuard&) = delete;
  ~TerminalGuard();

 private:
  Fd lifeline_;  ///< A child acts when this closes, so that not even KILL gets past it.
  pid_t child_ = 0;
};

}  // namespace flow

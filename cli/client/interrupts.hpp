#pragma once
#include <vector>
#include "shared/os/signals.hpp"

namespace flow {

/// Turns Ctrl-C, TERM and HUP into a count and a readable descriptor, and cuts short a blocked
/// write. That lasts until the process ends, as a late signal must not replace a run's exit code.
class Interrupts {
 public:
  Interrupts();

  [[nodiscard]] int fd() const { return wake_; }
  /// All so far.
  [[nodiscard]] static int count();
  /// The number of the last one's signal.
  [[nodiscard]] static int latest();

  /// For `exec`: QUIT counts too, USR1 and USR2 are caught but do not count, and what was ignored
  /// at the start stays so.
  static void stand_in_for_command(const SignalState& at_start);
  /// Those caught since the last call, each once.
  static std::vector<int> take_signals();

  /// The descriptor is no longer readable, until the next one.
  void acknowledge() const;

 private:
  int wake_;
};

/// That descriptor, or -1 while those signals still end the process by themselves.
int interrupt_fd();

}  // namespace flow

#pragma once

namespace flow {

/// Turns Ctrl-C, TERM and HUP into a count and a readable descriptor, and cuts short a blocked
/// write. That lasts until the process ends, as a late signal must not replace a run's exit code.
class Interrupts {
 public:
  Interrupts();

  [[nodiscard]] int fd() const { return wake_; }
  /// All so far.
  [[nodiscard]] static int count();
  /// The descriptor is no longer readable, until the next one.
  void acknowledge() const;

 private:
  int wake_;
};

/// That descriptor, or -1 while those signals still end the process by themselves.
int interrupt_fd();

}  // namespace flow

#pragma once

#include "shared/os/file.hpp"

namespace flow {

/// Turns Ctrl-C, TERM and HUP into a count and a readable descriptor, and cuts short a blocked
/// write. Only one may exist at a time.
class Interrupts {
 public:
  Interrupts();
  ~Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;

  [[nodiscard]] int fd() const { return wake_.get(); }
  /// All so far.
  [[nodiscard]] static int count();
  /// The descriptor is no longer readable, until the next one.
  void acknowledge() const;

 private:
  Fd wake_;
};

}  // namespace flow

#pragma once

#include "shared/os/file.hpp"

namespace flow {

/// Lets any thread end another's poll(2).
class Waker {
 public:
  Waker();

  void wake() const;
  void clear() const;
  [[nodiscard]] int fd() const { return fd_.get(); }

 private:
  Fd fd_;
};

}  // namespace flow

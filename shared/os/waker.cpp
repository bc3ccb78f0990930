#include "shared/os/waker.hpp"

#include <sys/eventfd.h>

#include "shared/base/error.hpp"

namespace flow {

Waker::Waker() : fd_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!fd_) throw_errno("eventfd");
}

void Waker::wake() const { ::eventfd_write(fd_.get(), 1); }

void Waker::clear() const {
  eventfd_t count = 0;
  ::eventfd_read(fd_.get(), &count);
}

}  // namespace flow

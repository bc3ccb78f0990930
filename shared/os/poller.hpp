#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <vector>

#include "shared/base/error.hpp"
#include "shared/os/file.hpp"

namespace flow {

/// Many descriptors as one, which is readable when any of them is ready.
class Poller {
 public:
  Poller() {
    if (!epoll_) throw_errno("epoll_create1");
  }

  void add(int fd, std::uint32_t events = EPOLLIN) {
    epoll_event event{.events = events, .data = {.fd = fd}};
    if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) != 0) throw_errno("epoll_ctl");
  }

  void remove(int fd) { ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr); }

  [[nodiscard]] int fd() const { return epoll_.get(); }

  /// Never waits.
  std::vector<int> ready() {
    std::array<epoll_event, 256> events;
    const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), 0);
    std::vector<int> fds(count > 0 ? count : 0);
    for (std::size_t i = 0; i < fds.size(); ++i) fds[i] = events[i].data.fd;
    return fds;
  }

 private:
  Fd epoll_{::epoll_create1(EPOLL_CLOEXEC)};
};

}  // namespace flow

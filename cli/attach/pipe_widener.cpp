#include "cli/attach/pipe_widener.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "shared/os/file.hpp"

namespace flow {
namespace {

constexpr int kLongestLookDelayMs = 60'000;

bool is_busy_pipe(int fd) {
  const int size = ::fcntl(fd, F_GETPIPE_SZ);
  int waiting = 0;
  return size > 0 && ::ioctl(fd, FIONREAD, &waiting) == 0 && waiting >= size / 2;
}

}  // namespace

void PipeWidener::look() {
  constexpr std::array kEnds{STDIN_FILENO, STDOUT_FILENO};
  const bool busy = std::ranges::any_of(kEnds, is_busy_pipe);
  if (busy) std::ranges::for_each(kEnds, widen_pipe);
  delay_ms_ = busy || delay_ms_ > kLongestLookDelayMs ? -1 : delay_ms_ + delay_ms_ / 2;
}

}  // namespace flow

#include "shared/supervisor/pass_through.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "shared/base/error.hpp"

namespace flow {

PassThrough::PassThrough(int destination) : destination_(duplicate(destination)) {}

void PassThrough::choose_manner() {
  struct stat status{};
  ::fstat(destination_.get(), &status);
  manner_ = S_ISSOCK(status.st_mode) ? Manner::kSocket : Manner::kPlain;
  if (!S_ISFIFO(status.st_mode) && ::isatty(destination_.get()) == 0) return;
  // Opened anew, it has flags of its own. That is refused where another user made it.
  const std::string name = "/proc/self/fd/" + std::to_string(destination_.get());
  if (Fd own{::open(name.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)}) {
    destination_ = std::move(own);
  } else {
    manner_ = Manner::kByPieces;
  }
}

ssize_t PassThrough::write_some(std::string_view bytes) {
  const int fd = destination_.get();
  if (manner_ == Manner::kSocket) return ::send(fd, bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (manner_ == Manner::kPlain) return ::write(fd, bytes.data(), bytes.size());
  pollfd room{fd, POLLOUT, 0};
  if (::poll(&room, 1, 0) <= 0) return 0;
  return ::write(fd, bytes.data(), std::min<std::size_t>(bytes.size(), PIPE_BUF));
}

std::string_view PassThrough::write_while_possible(std::string_view bytes) {
  if (manner_ == Manner::kUndecided) choose_manner();
  while (!bytes.empty() && error_ == 0) {
    const ssize_t count = write_some(bytes);
    if (count < 0 && errno != EAGAIN) error_ = errno;
    if (count <= 0) break;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return error_ == 0 ? bytes : std::string_view();
}

void PassThrough::write(std::string_view bytes) {
  kept_ += kept_.empty() ? write_while_possible(bytes) : bytes;
}

void PassThrough::resume() { kept_.erase(0, kept_.size() - write_while_possible(kept_).size()); }

}  // namespace flow

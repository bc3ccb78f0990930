#include "shared/os/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "shared/base/error.hpp"

namespace flow {
namespace {

/// After a failed read or write: returns when it is worth trying again.
void await_retry(int fd, short event, std::string_view action) {
  if (errno == EINTR) return;
  if (errno != EAGAIN) throw_errno(action);
  pollfd ready{.fd = fd, .events = event};
  ::poll(&ready, 1, -1);
}

}  // namespace

void Fd::reset(int fd) {
  if (fd_ >= 0) ::close(fd_);
  fd_ = fd;
}

Fd open_file(const std::string& path, int flags, mode_t mode) {
  Fd file(static_cast<int>(TEMP_FAILURE_RETRY(::open(path.c_str(), flags | O_CLOEXEC, mode))));
  if (!file) throw_errno(path);
  return file;
}

Fd duplicate(int fd) {
  Fd copy(::fcntl(fd, F_DUPFD_CLOEXEC, 0));
  if (!copy) throw_errno("dup");
  return copy;
}

PipeEnds make_pipe_ends() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0) {
      await_retry(fd, POLLOUT, "write");
    } else {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }
}

std::string read_all(int fd, std::size_t limit) {
  constexpr std::size_t kFirstRead = 4096;
  std::string bytes;
  std::size_t used = 0;
  while (used <= limit) {
    if (used == bytes.size()) bytes.resize(std::max(kFirstRead, used * 2));
    const ssize_t count = ::read(fd, bytes.data() + used, bytes.size() - used);
    if (count == 0) break;
    if (count < 0) {
      await_retry(fd, POLLIN, "read");
    } else {
      used += static_cast<std::size_t>(count);
    }
  }
  bytes.resize(used);
  return bytes;
}

std::string read_file(const std::string& path, std::size_t limit) {
  return read_all(open_file(path, O_RDONLY).get(), limit);
}

}  // namespace flow

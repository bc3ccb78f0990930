#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace flow {

/// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1);

 private:
  int fd_ = -1;
};

// These throw std::system_error, and carry on after EINTR.

/// open(2) with O_CLOEXEC.
Fd open_file(const std::string& path, int flags, mode_t mode = 0600);

/// dup(2) with O_CLOEXEC.
Fd duplicate(int fd);

struct PipeEnds {
  Fd read_end;
  Fd write_end;
};

/// pipe(2) with O_CLOEXEC.
PipeEnds make_pipe_ends();

/// Waits where the descriptor is non-blocking, as a caller's stdout may be.
void write_all(int fd, std::string_view bytes);

/// Reads to the end, or until it holds more than `limit` bytes: a longer result means "too large".
std::string read_all(int fd, std::size_t limit);
std::string read_file(const std::string& path, std::size_t limit);

}  // namespace flow

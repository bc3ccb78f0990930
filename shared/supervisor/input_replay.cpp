#include "shared/supervisor/input_replay.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include <sys/stat.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <utility>

#include "shared/base/error.hpp"

namespace flow {
namespace {

constexpr std::size_t kReplayChunkBytes = std::size_t{64} << 10U;

ssize_t peek_socket_into(int socket, int pipe) {
  std::array<char, PIPE_BUF> bytes{};
  const ssize_t count = ::recv(socket, bytes.data(), bytes.size(), MSG_PEEK | MSG_DONTWAIT);
  return count > 0 ? ::write(pipe, bytes.data(), static_cast<std::size_t>(count)) : count;
}

}  // namespace

InputReplay::InputReplay(int spool) : spool_(spool), kept_(::lseek(spool, 0, SEEK_END)) {
  struct stat source{};
  source_is_socket_ = ::fstat(STDIN_FILENO, &source) == 0 && S_ISSOCK(source.st_mode);
  PipeEnds ends = make_pipe_ends();
  reader_ = std::move(ends.read_end);
  writer_ = std::move(ends.write_end);
  ::fcntl(writer_.get(), F_SETFL, O_NONBLOCK);
  fit_pipe();
}

Fd InputReplay::commands_end() const { return duplicate(reader_.get()); }

// A pipe of one buffer is writable only when empty, which tells that the command has read it all.
void InputReplay::fit_pipe() {
  const std::size_t size = kept_ < kExactBytes ? 1 : 4 * kReplayChunkBytes;
  ::fcntl(writer_.get(), F_SETPIPE_SZ, static_cast<int>(size));
}

void InputReplay::finish() {
  int unread = 0;
  if (offered_ > 0 && ::ioctl(reader_.get(), FIONREAD, &unread) == 0) {
    keep(offered_ - std::min(offered_, static_cast<std::size_t>(unread)));
  }
  offered_ = 0;
  writer_.reset();
}

pollfd InputReplay::awaited() const {
  if (writer_ && awaits_source_) return {STDIN_FILENO, POLLIN, 0};
  return {writer_.get(), POLLOUT, 0};
}

void InputReplay::advance() {
  if (awaits_source_) {
    offer();
    return;
  }
  keep(std::exchange(offered_, 0));
  awaits_source_ = sent_ == kept_;
  if (awaits_source_) return;
  if (::sendfile(writer_.get(), spool_, &sent_, kReplayChunkBytes) < 0 && errno != EAGAIN) {
    throw_errno("cannot replay stdin");
  }
}

void InputReplay::offer() {
  const ssize_t count =
      source_is_socket_ ? peek_socket_into(STDIN_FILENO, writer_.get())
                        : ::tee(STDIN_FILENO, writer_.get(), kReplayChunkBytes, SPLICE_F_NONBLOCK);
  if (count < 0 && errno != EAGAIN) throw_errno("cannot read stdin");
  if (count == 0) writer_.reset();
  offered_ = static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  awaits_source_ = false;
}

void InputReplay::keep(std::size_t count) {
  const bool was_exact = kept_ < kExactBytes;
  std::string bytes(count, '\0');
  // Another reader may have taken it meanwhile, and a supervisor must never block.
  for (pollfd source{STDIN_FILENO, POLLIN}; count > 0 && ::poll(&source, 1, 0) > 0;) {
    const ssize_t taken = ::read(STDIN_FILENO, bytes.data(), count);
    if (taken < 0) throw_errno("cannot read stdin");
    if (taken == 0) break;
    write_all(spool_, {bytes.data(), static_cast<std::size_t>(taken)});
    count -= static_cast<std::size_t>(taken);
    kept_ += taken;
    sent_ += taken;
  }
  if (was_exact && kept_ >= kExactBytes) fit_pipe();
}

}  // namespace flow

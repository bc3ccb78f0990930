#include "daemon/http/connection.hpp"
#include "shared/os/unix_socket.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace flow {
namespace {

// Both are small because every waiting client holds its share.
constexpr std::size_t kConnectionReadBytes = std::size_t{8} << 10;
constexpr std::size_t kConnectionWriteBytes = std::size_t{8} << 10;

}  // namespace

void HttpConnection::allow(std::optional<Duration> time) {
  timed_out_ = false;
  deadline_.reset();
  if (time) deadline_ = std::chrono::steady_clock::now() + *time;
}

bool HttpConnection::await(short event) {
  pollfd ready{.fd = socket_, .events = event};
  while (true) {
    int wait_ms = -1;
    if (deadline_) {
      const auto left = std::chrono::ceil<Duration>(*deadline_ - std::chrono::steady_clock::now());
      timed_out_ = left <= Duration::zero();
      if (timed_out_) return false;
      wait_ms = static_cast<int>(left.count());
    }
    const int count = ::poll(&ready, 1, wait_ms);
    if (count > 0) return true;
    if (count < 0 && errno != EINTR) return false;
  }
}

bool HttpConnection::receive() {
  input_.erase(0, taken_);
  taken_ = 0;
  std::array<char, kConnectionReadBytes> block;
  while (await(POLLIN)) {
    Packet packet = receive_packet(socket_, block, MSG_DONTWAIT);
    input_ += packet.bytes;
    if (!packet.fds.empty()) passed_ = std::move(packet.fds.front());
    if (packet.closed || !packet.bytes.empty()) return !packet.closed;
  }
  return false;
}

bool HttpConnection::skip(std::size_t count) {
  while (count > 0 && (!unread().empty() || receive())) {
    const std::size_t part = std::min(count, unread().size());
    consume(part);
    count -= part;
  }
  return count == 0;
}

bool HttpConnection::write(std::string_view bytes) {
  if (output_.size() + bytes.size() > kConnectionWriteBytes) return flush() && send_all(bytes);
  output_ += bytes;
  return !broken_;
}

bool HttpConnection::flush() {
  const bool sent = send_all(output_);
  output_.clear();
  return sent;
}

bool HttpConnection::send_all(std::string_view bytes) {
  while (!bytes.empty() && !broken_) {
    const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else {
      broken_ = errno != EAGAIN || !await(POLLOUT);
    }
  }
  return !broken_;
}

void HttpConnection::linger(Duration longest) {
  ::shutdown(socket_, SHUT_WR);
  allow(longest);
  while (receive()) consume(unread().size());
}

}  // namespace flow

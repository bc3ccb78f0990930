#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "shared/base/time.hpp"
#include "shared/os/file.hpp"

namespace flow {

/// What a peer may take before it is cut off. A handler has no limit.
struct HttpBounds {
  std::size_t head_bytes = std::size_t{8} << 10;
  Duration head = std::chrono::seconds(10);
  Duration body = std::chrono::seconds(30);
  /// For a whole reply, or each part of a stream. A stream after `will_wait` has no limit.
  Duration reply = std::chrono::seconds(60);
  Duration between_requests = std::chrono::seconds(65);
  Duration linger = std::chrono::seconds(2);
};

/// Buffered bytes over a socket that it does not own, with one deadline for all that follows.
class HttpConnection {
 public:
  explicit HttpConnection(int socket) : socket_(socket) {}

  [[nodiscard]] int socket() const { return socket_; }

  /// Without a duration, there is no deadline.
  void allow(std::optional<Duration> time);
  [[nodiscard]] bool timed_out() const { return timed_out_; }

  /// What has come and is not consumed yet.
  [[nodiscard]] std::string_view unread() const { return std::string_view(input_).substr(taken_); }
  void consume(std::size_t count) { taken_ += count; }
  /// Adds to `unread`. False at the end, on an error and at the deadline, as are those below.
  bool receive();
  bool skip(std::size_t count);

  /// The last descriptor that came with those bytes, as it can on a Unix socket.
  Fd take_descriptor() { return std::move(passed_); }

  bool write(std::string_view bytes);
  bool flush();

  /// Closing with bytes unread would reset the connection, and the peer could lose the reply.
  void linger(Duration longest);

 private:
  bool await(short event);
  bool send_all(std::string_view bytes);

  int socket_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  bool timed_out_ = false;
  bool broken_ = false;
  std::string input_;
  std::size_t taken_ = 0;
  std::string output_;
  Fd passed_;
};

}  // namespace flow

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "shared/base/json_fwd.hpp"
#include "shared/base/time.hpp"
#include "shared/os/file.hpp"

namespace flow {

class Error;

using Fields = std::vector<std::pair<std::string, std::string>>;

/// A little more than the largest input can hold.
inline constexpr std::size_t kMaxBodyValues = 4'300'000;

struct Request {
  std::string method;
  std::string path;   ///< As sent: still escaped, and without the query.
  Fields parameters;  ///< The {names} of the route's pattern, unescaped.
  Fields queries;     ///< Unescaped.
  Fields headers;     ///< Names in lower case, values as sent.
  std::string body;   ///< The exact bytes.

  // Who asks. A public route gets no organization and no token.
  std::string org;
  bool on_socket = false;  ///< So the peer is the daemon's own user.
  bool admin = false;      ///< Always so on the socket.
  std::string token_name;  ///< Empty on the socket.
  std::string source;      ///< An IP address, as a trusted proxy reports it; "local" on the socket.
  std::string request_id;  ///< X-Flow-Request-Id, or empty.

  /// The connection, only to poll for POLLRDHUP: the peer has hung up or half-closed.
  int connection = -1;
  std::function<void()> on_wait;  ///< The server's part of `will_wait`.
  /// Gives the descriptor that came with the request, if one did.
  std::function<Fd()> take_descriptor;

  /// A handler that is going to wait or stream for long calls this before it does anything, so that
  /// it takes no room from short requests. Calling it again is harmless. Throws Error
  /// (too_many_waiters).
  void will_wait() const;
  /// Throws Error if a caller on the socket that sent a request id has closed its end, as it takes
  /// the request for undone. A half-close is not leaving. Safe from any thread.
  void require_caller() const;

  [[nodiscard]] const std::string& parameter(std::string_view name) const;
  /// `name` is in lower case.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> query(std::string_view name) const;
  /// The $FLOW_ATTEMPT_ID of a caller on the socket that is part of a step; otherwise empty.
  [[nodiscard]] std::string_view local_attempt() const;

  // These throw Error (400) for a value of another kind.
  [[nodiscard]] bool query_flag(std::string_view name, bool otherwise = false) const;
  [[nodiscard]] std::optional<std::int64_t> query_integer(std::string_view name) const;
  [[nodiscard]] std::optional<Duration> query_duration(std::string_view name) const;
  /// The body, which must be an object whatever its Content-Type says. No body is {}.
  [[nodiscard]] Json json(std::size_t max_values = kMaxBodyValues) const;
  /// The same, which may have only these keys.
  [[nodiscard]] Json json_with(std::initializer_list<std::string_view> keys) const;
};

/// Where a streamed reply goes. Both calls block while the peer does not read, and give false once
/// it is gone.
class Sink {
 public:
  virtual ~Sink() = default;
  /// Buffered.
  virtual bool write(std::string_view bytes) = 0;
  /// Call before waiting. The end of the stream is flushed without it.
  virtual bool flush() = 0;
};

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  Fields headers;
  std::string body;
  /// Instead of `body`. It runs on the handler's thread, while the Request still lives. The status
  /// is settled by then, so an exception only cuts the connection.
  std::function<void(Sink&)> stream;
  /// Runs once the reply is on its way, or the peer has gone.
  std::function<void()> afterwards;

  static Response json(const Json& value, int status = 200);
  static Response text(std::string body, std::string content_type);
  /// Of type application/x-ndjson.
  static Response streamed(std::function<void(Sink&)> stream, int status = 200);
  /// One JSON document that is too large to build first. It is written in parts, with no length.
  static Response streamed_json(std::function<void(Sink&)> stream, int status = 200);
  /// With Retry-After where the details hold `retry_after_seconds`.
  static Response error(const Error& error);
};

/// The Error for the exception being handled. An unexpected one's text may hold anything, so only
/// the log and an admin get it.
Error error_of_current_exception(const Request& request);

}  // namespace flow

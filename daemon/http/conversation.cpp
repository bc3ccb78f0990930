// The one file of the daemon that knows cpp-httplib, which parses each request, decodes its body
// and writes its reply.

#include <fmt/format.h>
#include <httplib.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "daemon/base/log.hpp"
#include "daemon/http/head.hpp"
#include "daemon/http/listener.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// Gives the library a head, and then at most `wire_left` bytes from the connection. No member is
/// marked `override`, as the set of them differs between the library's versions.
// NOLINTBEGIN(modernize-use-override,clang-diagnostic-inconsistent-missing-override)
struct BoundedStream : httplib::Stream {
  explicit BoundedStream(HttpConnection& source) : connection(source) {}

  ssize_t read(char* into, std::size_t size) {
    if (head_read == head.size()) return read_body(into, size);
    *into = head[head_read++];  // The library asks for a head byte by byte.
    return 1;
  }

  ssize_t read_body(char* into, std::size_t size) {
    if (wire_left == 0 || (connection.unread().empty() && !connection.receive())) {
      cut_short = true;
      return -1;
    }
    const std::size_t count = connection.unread().copy(into, std::min(size, wire_left));
    connection.consume(count);
    wire_left -= count;
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* bytes, std::size_t size) {
    return connection.write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }

  [[nodiscard]] bool is_readable() const { return true; }
  [[nodiscard]] bool is_writable() const { return true; }
  [[nodiscard]] bool wait_readable() const { return true; }
  [[nodiscard]] bool wait_writable() const { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  [[nodiscard]] time_t duration() const { return 0; }
  /// Not the real one: the library answers 500 for a descriptor too high for select(2).
  [[nodiscard]] socket_t socket() const { return INVALID_SOCKET; }

  HttpConnection& connection;
  std::string head = "\r\n";  ///< Left so, it makes the library reply at once.
  std::size_t head_read = 0;
  std::size_t wire_left = 0;
  bool cut_short = false;
};
// NOLINTEND(modernize-use-override,clang-diagnostic-inconsistent-missing-override)

/// Cuts up large writes, as the library copies each chunk.
class ChunkSink final : public Sink {
 public:
  ChunkSink(httplib::DataSink& chunks, HttpConnection& connection, std::optional<Duration> patience)
      : chunks_(chunks), connection_(connection), patience_(patience) {}

  bool write(std::string_view bytes) override {
    constexpr std::size_t kChunkBytes = std::size_t{64} << 10;
    for (std::size_t at = 0; at < bytes.size(); at += kChunkBytes) {
      connection_.allow(patience_);
      if (!chunks_.write(&bytes[at], std::min(kChunkBytes, bytes.size() - at))) return false;
    }
    return true;
  }

  bool flush() override {
    connection_.allow(patience_);
    return connection_.flush();
  }

 private:
  httplib::DataSink& chunks_;
  HttpConnection& connection_;
  std::optional<Duration> patience_;
};

/// One request and its reply. The library calls `admit`, `answer` and `finish_head` in turn, or
/// only the last where it cannot parse the head.
class HttpExchange {
 public:
  HttpExchange(HttpConnection& connection, bool on_socket, const Listener& listener,
               const HttpBounds& bounds, const ConnectionHooks& hooks)
      : connection_(connection), listener_(listener), bounds_(bounds), hooks_(hooks) {
    request_.on_socket = on_socket;
    request_.connection = connection.socket();
    request_.take_descriptor = [&connection] { return connection.take_descriptor(); };
    request_.on_wait = [this] {
      hooks_.will_wait();
      waits_ = true;
    };
  }

  /// Gives whether the connection can take another.
  bool run();

  /// Leaves the library only what it needs to read the body. Given the rest, it would run the path
  /// through a recursive regex, take forms apart, wait for a body that has no length, leave that of
  /// a GET unread, and compress the reply.
  void admit(httplib::Request& parsed) {
    request_.method = parsed.method;
    request_.path = parsed.target.substr(0, parsed.target.find('?'));
    request_.queries.assign(parsed.params.begin(), parsed.params.end());
    parsed.headers.clear();
    parsed.path = "/";
    if (parsed.method != "HEAD") parsed.method = "GET";
    try {
      framing_ = Framing::of(request_, parsed.version == "HTTP/1.0");
      route_ = &listener_.admit(request_);
      if (framing_.has_body()) ask_for_body(parsed);
    } catch (const std::exception&) {
      refusal_ = error_of_current_exception(request_);
    }
  }

  void answer(httplib::Response& reply, const httplib::ContentReader* body) {
    try {
      if (refusal_) return put(Response::error(*refusal_), reply);
      if (body != nullptr) read_body(*body);
      request_.require_caller();
      put(route_->handler(request_), reply);
    } catch (const std::exception&) {
      put(Response::error(error_of_current_exception(request_)), reply);
    }
  }

  void finish_head(httplib::Response& reply) {
    if (!answered_) {
      reply.headers.clear();
      put(Response::error(refusal_.value_or(
              invalid("A request must start with a line such as 'GET /healthz HTTP/1.1'"))),
          reply);
      reply.set_header("Content-Length", std::to_string(reply.body.size()));
    }
    reply.headers.erase("Accept-Ranges");
    reply.headers.erase("Connection");
    if (!keep_open_) reply.set_header("Connection", "close");
  }

 private:
  [[noreturn]] void refuse_large_body() const {
    const Error error = too_large(
        fmt::format("The body is larger than this route's limit of {} bytes", route_->max_body));
    if (route_->on_too_large) route_->on_too_large(request_, error);
    throw Error(error);
  }

  void ask_for_body(httplib::Request& parsed) {
    if (framing_.length > route_->max_body) refuse_large_body();
    if (parsed.method == "HEAD") throw invalid("HEAD takes no body");
    parsed.method = "POST";
    if (framing_.gzip) parsed.set_header("Content-Encoding", "gzip");
    if (framing_.chunked) parsed.set_header("Transfer-Encoding", "chunked");
    if (!framing_.chunked) parsed.set_header("Content-Length", std::to_string(framing_.length));
    if (framing_.expects_continue) parsed.set_header("Expect", "100-continue");
  }

  void read_body(const httplib::ContentReader& reader) {
    const bool keep_alive = std::exchange(framing_.keep_alive, false);
    connection_.allow(bounds_.body);
    connection_.flush();  // "100 Continue"
    // Chunk sizes and compression's own bytes count too, or they could go on for ever.
    stream_.wire_left = 2 * route_->max_body + 4096;
    request_.body.reserve(framing_.length);
    bool fits = true;
    const bool whole = reader([&](const char* bytes, std::size_t size) {
      fits = size <= route_->max_body - request_.body.size();
      if (fits) request_.body.append(bytes, size);
      return fits;
    });
    if (std::exchange(stream_.wire_left, 0) == 0 || !fits) refuse_large_body();
    if (connection_.timed_out()) {
      throw Error(ErrorKind::kTooSlow, "timeout",
                  "Send the whole body within " + format_duration(bounds_.body));
    }
    if (!whole || stream_.cut_short) throw invalid("The body is cut short or badly encoded");
    framing_ = {.http_1_0 = framing_.http_1_0, .keep_alive = keep_alive};
  }

  /// A short body that was refused is skipped, so that a caller over a rate keeps its connection.
  [[nodiscard]] bool can_skip_body() const {
    constexpr std::uint64_t kLongestSkipped = std::uint64_t{64} << 10;
    return !framing_.expects_continue && framing_.length <= kLongestSkipped;
  }

  void put(Response response, httplib::Response& reply) {
    answered_ = true;
    afterwards_ = std::move(response.afterwards);
    const bool still_waits = waits_ && response.stream;
    keep_open_ = framing_.keep_alive && can_skip_body() && !still_waits && hooks_.keep_open();
    connection_.allow(bounds_.reply);
    reply.status = response.status;
    for (const auto& [name, value] : response.headers) reply.set_header(name, value);
    for (const auto& [name, value] : listener_.reply_headers) reply.set_header(name, value);
    if (response.stream) return put_stream(std::move(response), reply);
    reply.set_header("Content-Type", response.content_type);
    reply.body = std::move(response.body);
  }

  void put_stream(Response response, httplib::Response& reply) {
    reply.set_header("X-Accel-Buffering", "no");  // nginx would hold events back.
    auto provide = [this, produce = std::move(response.stream)](std::size_t /*offset*/,
                                                                httplib::DataSink& chunks) {
      return run_stream(produce, chunks);
    };
    if (framing_.http_1_0) {
      reply.set_content_provider(response.content_type, std::move(provide));
    } else {
      reply.set_chunked_content_provider(response.content_type, std::move(provide));
    }
  }

  bool run_stream(const std::function<void(Sink&)>& produce, httplib::DataSink& chunks) {
    ChunkSink sink(chunks, connection_, waits_ ? std::nullopt : std::optional(bounds_.reply));
    try {
      produce(sink);
    } catch (const std::exception& error) {
      log_event("stream_failed", {{"message", error.what()}});
      return false;
    }
    if (!sink.flush()) return false;
    chunks.done();
    return true;
  }

  HttpConnection& connection_;
  const Listener& listener_;
  const HttpBounds& bounds_;
  const ConnectionHooks& hooks_;
  BoundedStream stream_{connection_};
  Request request_;
  Framing framing_;  ///< Its body is what is still unread.
  const Route* route_ = nullptr;
  std::optional<Error> refusal_;
  std::function<void()> afterwards_;
  bool waits_ = false;
  bool answered_ = false;
  bool keep_open_ = false;
};

/// The library's server without its listener and thread pool, which do not suit a daemon.
class HttplibServer : public httplib::Server {
 public:
  HttplibServer() {
    svr_sock_ = 0;  // With none, it takes itself to be stopping and cuts every stream.
    set_pre_routing_handler([](const httplib::Request& request, httplib::Response& reply) {
      if (request.method == "POST") return HandlerResponse::Unhandled;
      current->answer(reply, nullptr);
      return HandlerResponse::Handled;
    });
    Post("/", [](const httplib::Request& /*request*/, httplib::Response& reply,
                 const httplib::ContentReader& body) { current->answer(reply, &body); });
    set_post_routing_handler([](const httplib::Request& /*request*/, httplib::Response& reply) {
      current->finish_head(reply);
    });
  }

  /// It is told that the connection closes, or it would state its own listener's Keep-Alive.
  template <typename Self = HttplibServer>
  bool process(httplib::Stream& stream, HttpExchange& exchange) {
    Self& self = *this;
    current = &exchange;
    const auto admit = [](httplib::Request& parsed) { current->admit(parsed); };
    bool closed = false;
    if constexpr (requires { self.process_request(stream, true, closed, admit); }) {
      return self.process_request(stream, true, closed, admit);
    } else {
      return self.process_request(stream, "", 0, "", 0, true, closed, admit);
    }
  }

 private:
  static inline thread_local HttpExchange* current = nullptr;
};

bool HttpExchange::run() {
  static auto* const server = new HttplibServer;  // Never destroyed: threads use it during exit.
  try {
    RequestHead head = read_head(connection_, bounds_);
    stream_.head = head.request_line + "\r\n\r\n";
    request_.headers = std::move(head.headers);
  } catch (const Error& error) {
    refusal_ = error;
  }
  const bool written = server->process(stream_, *this);
  const bool sent = connection_.flush() && written;
  if (afterwards_) afterwards_();
  connection_.allow(bounds_.body);
  return sent && keep_open_ && connection_.skip(framing_.length);
}

bool await_request(HttpConnection& connection, Duration patience) {
  connection.allow(patience);
  do {
    // Some clients put an empty line after a body.
    const std::string_view bytes = connection.unread();
    connection.consume(std::min(bytes.find_first_not_of("\r\n"), bytes.size()));
    if (!connection.unread().empty()) return true;
  } while (connection.receive());
  return false;
}

}  // namespace

void serve_connection(int socket, bool on_socket, const Listener& listener,
                      const HttpBounds& bounds, const ConnectionHooks& hooks) {
  HttpConnection connection(socket);
  for (Duration patience = bounds.head; await_request(connection, patience);
       patience = bounds.between_requests) {
    if (!HttpExchange(connection, on_socket, listener, bounds, hooks).run()) {
      return connection.linger(bounds.linger);
    }
    hooks.after_request();
  }
}

}  // namespace flow

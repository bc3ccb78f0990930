#include "daemon/http/httplib_adapter.hpp"

#include <fmt/format.h>
#include <httplib.h>

#include <algorithm>

#include "daemon/base/log.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// The library sees only this head, never the caller's. It would run paths and Range through a
/// recursive regex, percent-decode values, cap form bodies, wait for a body that has no length, and
/// compress the reply.
std::string head_for_httplib(const HttpExchange& exchange) {
  const Framing& framing = exchange.framing;
  if (exchange.head_only) return "HEAD / HTTP/1.1\r\n\r\n";
  if (!framing.has_body()) return "GET / HTTP/1.1\r\n\r\n";
  return fmt::format("POST / HTTP/1.1\r\n{}{}\r\n\r\n",
                     framing.gzip ? "Content-Encoding: gzip\r\n" : "",
                     framing.chunked ? "Transfer-Encoding: chunked"
                                     : fmt::format("Content-Length: {}", framing.length));
}

/// Serves that head and then the body, of which it bounds the bytes on the wire. No member is
/// marked `override`, as the set of them differs between the library's versions.
// NOLINTBEGIN(modernize-use-override,clang-diagnostic-inconsistent-missing-override)
class ExchangeStream : public httplib::Stream {
 public:
  ExchangeStream(HttpConnection& connection, const HttpExchange& exchange)
      : connection_(connection),
        head_(head_for_httplib(exchange)),
        head_left_(head_),
        // Chunk sizes and compression's own bytes count too, or they could go on for ever.
        wire_left_(2 * exchange.max_body + 4096) {}

  ssize_t read(char* into, std::size_t size) {
    if (!head_left_.empty()) {
      const std::size_t count = head_left_.copy(into, size);
      head_left_.remove_prefix(count);
      return static_cast<ssize_t>(count);
    }
    if (wire_left_ == 0 || (connection_.unread().empty() && !connection_.receive())) {
      cut_short_ = true;
      return -1;
    }
    const std::size_t count = connection_.unread().copy(into, std::min(size, wire_left_));
    connection_.consume(count);
    wire_left_ -= count;
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* bytes, std::size_t size) {
    return connection_.write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }

  [[nodiscard]] bool exhausted() const { return wire_left_ == 0; }
  [[nodiscard]] bool cut_short() const { return cut_short_; }

  [[nodiscard]] bool is_readable() const { return true; }
  [[nodiscard]] bool is_writable() const { return true; }
  [[nodiscard]] bool wait_readable() const { return true; }
  [[nodiscard]] bool wait_writable() const { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  [[nodiscard]] time_t duration() const { return 0; }
  /// Not the real one: the library answers 500 for a descriptor too high for select(2).
  [[nodiscard]] socket_t socket() const { return INVALID_SOCKET; }

 private:
  HttpConnection& connection_;
  std::string head_;
  std::string_view head_left_;
  std::size_t wire_left_;
  bool cut_short_ = false;
};
// NOLINTEND(modernize-use-override,clang-diagnostic-inconsistent-missing-override)

/// Gathers small writes into one chunk.
class HttplibSink final : public Sink {
 public:
  HttplibSink(httplib::DataSink& chunks, HttpConnection& connection)
      : chunks_(chunks), connection_(connection) {}

  bool write(std::string_view bytes) override {
    constexpr std::size_t kChunkBytes = std::size_t{32} << 10;
    if (pending_.size() + bytes.size() > kChunkBytes) return send_pending() && send(bytes);
    pending_ += bytes;
    return open_;
  }

  bool flush() override {
    open_ = send_pending() && connection_.flush();
    return open_;
  }

 private:
  bool send_pending() { return send(std::exchange(pending_, {})); }

  bool send(std::string_view bytes) {
    // An empty chunk would end the stream.
    open_ = open_ && (bytes.empty() || chunks_.write(bytes.data(), bytes.size()));
    return open_;
  }

  httplib::DataSink& chunks_;
  HttpConnection& connection_;
  std::string pending_;
  bool open_ = true;
};

/// One pass through the library, which calls back into it.
class HttplibPass {
 public:
  HttplibPass(HttpConnection& connection, const HttpBounds& bounds, const HttpExchange& exchange)
      : stream(connection, exchange),
        connection_(connection),
        bounds_(bounds),
        exchange_(exchange) {}

  void answer_without_body(httplib::Response& reply) { put(exchange_.answer({}), reply); }

  void answer_with_body(const httplib::ContentReader& reader, httplib::Response& reply) {
    std::string body;
    bool fits = true;
    const bool whole = reader([&](const char* bytes, std::size_t size) {
      fits = size <= exchange_.max_body - body.size();
      if (fits) body.append(bytes, size);
      return fits;
    });
    if (whole && !stream.cut_short()) return put(exchange_.answer(std::move(body)), reply);
    reusable = false;
    put(exchange_.refuse(body_failure(fits)), reply);
  }

  ExchangeStream stream;
  bool reusable = true;

 private:
  [[nodiscard]] Error body_failure(bool fits) const {
    if (!fits || stream.exhausted()) return body_too_large(exchange_.max_body);
    if (!connection_.timed_out()) return invalid("The body is cut short or badly encoded");
    return {ErrorKind::kTooSlow, "timeout",
            "Send the whole body within " + format_duration(bounds_.body)};
  }

  void put(Response response, httplib::Response& reply) {
    reply.status = response.status;
    for (const auto& [name, value] : response.headers) reply.set_header(name, value);
    if (response.stream) return put_stream(std::move(response), reply);
    connection_.allow(bounds_.reply);
    reply.set_header("Content-Type", response.content_type);
    reply.body = std::move(response.body);
  }

  void put_stream(Response response, httplib::Response& reply) {
    connection_.allow(std::nullopt);
    reply.set_header("X-Accel-Buffering", "no");  // nginx would hold events back.
    auto provide = [this, produce = std::move(response.stream)](std::size_t /*offset*/,
                                                                httplib::DataSink& chunks) {
      return run_stream(produce, chunks);
    };
    if (exchange_.framing.http_1_0) {
      reply.set_content_provider(response.content_type, std::move(provide));
    } else {
      reply.set_chunked_content_provider(response.content_type, std::move(provide));
    }
  }

  bool run_stream(const std::function<void(Sink&)>& produce, httplib::DataSink& chunks) {
    HttplibSink sink(chunks, connection_);
    try {
      produce(sink);
    } catch (const std::exception& error) {
      log_event("stream_failed", {{"message", error.what()}});
      sink.flush();
      return false;
    }
    if (!sink.flush()) return false;
    chunks.done();
    return true;
  }

  HttpConnection& connection_;
  const HttpBounds& bounds_;
  const HttpExchange& exchange_;
};

thread_local HttplibPass* current_httplib_pass = nullptr;

/// The library's server without its listener and thread pool, which do not suit a daemon.
class HttplibCodec : public httplib::Server {
 public:
  HttplibCodec() {
    svr_sock_ = 0;  // With none, it takes itself to be stopping and cuts every stream.
    set_pre_routing_handler([](const httplib::Request& request, httplib::Response& reply) {
      if (request.method == "POST") return HandlerResponse::Unhandled;
      current_httplib_pass->answer_without_body(reply);
      return HandlerResponse::Handled;
    });
    Post("/", [](const httplib::Request& /*request*/, httplib::Response& reply,
                 const httplib::ContentReader& reader) {
      current_httplib_pass->answer_with_body(reader, reply);
    });
    set_post_routing_handler([](const httplib::Request& /*request*/, httplib::Response& reply) {
      reply.headers.erase("Keep-Alive");  // It states the limits of the library's own listener.
      reply.headers.erase("Accept-Ranges");
      reply.headers.erase("Connection");
      if (!current_httplib_pass->reusable) reply.set_header("Connection", "close");
    });
  }

  template <typename Self = HttplibCodec>
  bool process(httplib::Stream& stream) {
    Self& self = *this;
    bool closed = false;
    if constexpr (requires { self.process_request(stream, false, closed, nullptr); }) {
      return self.process_request(stream, false, closed, nullptr);
    } else {
      return self.process_request(stream, "", 0, "", 0, false, closed, nullptr);
    }
  }
};

}  // namespace

bool complete_exchange(HttpConnection& connection, const HttpBounds& bounds,
                       const HttpExchange& exchange) {
  static auto* const codec = new HttplibCodec;  // Never destroyed: threads use it during exit.
  HttplibPass pass(connection, bounds, exchange);
  pass.reusable = exchange.framing.keep_alive;
  current_httplib_pass = &pass;
  connection.allow(bounds.body);
  const bool written = codec->process(pass.stream);
  current_httplib_pass = nullptr;
  return connection.flush() && written && pass.reusable;
}

Error body_too_large(std::size_t limit) {
  return too_large(fmt::format("The body is larger than this route's limit of {} bytes", limit));
}

}  // namespace flow

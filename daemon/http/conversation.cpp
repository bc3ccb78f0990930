#include "daemon/http/conversation.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "daemon/base/log.hpp"
#include "daemon/http/address.hpp"
#include "daemon/http/httplib_adapter.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/storage_error.hpp"
#include "shared/os/unix_socket.hpp"

namespace flow {
namespace {

std::string checked_request_id(const Request& request) {
  constexpr std::size_t kLongest = 128;
  const std::string_view id = request.header("x-flow-request-id").value_or("");
  if (id.size() <= kLongest) return std::string(id);
  throw invalid(fmt::format("X-Flow-Request-Id may have at most {} characters", kLongest));
}

void apply_identity(Identity identity, const Route& route, Request& request) {
  if (!identity.scopes.allow(route.access)) {
    throw forbidden(fmt::format("{} {} needs the scope '{}', and this token has only '{}'",
                                route.method, route.pattern, name_of(route.access),
                                identity.scopes.text()));
  }
  request.admin = identity.scopes.allow(Access::kAdmin);
  request.token_name = std::move(identity.token_name);
  request.org = std::move(identity.org);
  const std::string_view named = request.header("x-flow-org").value_or("");
  if (named.empty() || !request.admin) return;
  check_plain_name(named, "an organization");
  request.org = named;
}

class HttpConversation {
 public:
  HttpConversation(int socket, bool on_socket, const Listener& listener, const HttpBounds& bounds,
                   const ConnectionHooks& hooks)
      : connection_(socket),
        on_socket_(on_socket),
        peer_(on_socket ? "local" : peer_ip(socket)),
        listener_(listener),
        bounds_(bounds),
        hooks_(hooks) {}

  void run() {
    for (Duration patience = bounds_.head; await_request(patience);
         patience = bounds_.between_requests) {
      if (!serve_request()) return connection_.linger(bounds_.linger);
      hooks_.after_request();
    }
  }

 private:
  bool await_request(Duration patience) {
    connection_.allow(patience);
    do {
      // Some clients put an empty line after a body.
      const std::string_view bytes = connection_.unread();
      connection_.consume(std::min(bytes.find_first_not_of("\r\n"), bytes.size()));
      if (!connection_.unread().empty()) return true;
    } while (connection_.receive());
    return false;
  }

  RequestHead read_head() {
    connection_.allow(bounds_.head);
    do {
      const std::string_view bytes = connection_.unread().substr(0, bounds_.head_bytes);
      if (const std::size_t length = head_length(bytes); length > 0) {
        connection_.consume(length);
        return parse_head(bytes.substr(0, length));
      }
      if (bytes.size() == bounds_.head_bytes) {
        throw Error(ErrorKind::kHeadersTooLarge, "too_large",
                    fmt::format("The address and headers may take at most {} bytes", bytes.size()));
      }
    } while (connection_.receive());
    if (!connection_.timed_out()) throw invalid("The request ends within its head");
    throw Error(ErrorKind::kTooSlow, "timeout",
                "Send all headers within " + format_duration(bounds_.head));
  }

  /// All that can be decided before the body is read.
  const Route& admit(Request& request, const Framing& framing) const {
    if (on_socket_ && peer_of(connection_.socket()).uid != ::geteuid()) {
      throw forbidden("This socket serves only the user that flowd runs as");
    }
    request.on_wait = hooks_.will_wait;
    request.connection = connection_.socket();
    request.on_socket = on_socket_;
    request.source = source_address(peer_, request.header("x-forwarded-for").value_or(""),
                                    listener_.trusted_proxies);
    request.request_id = checked_request_id(request);
    const Route& route = listener_.router->match(request);
    if (route.screen) route.screen(request);
    if (route.access != Access::kPublic) {
      apply_identity(listener_.authenticate(request), route, request);
    }
    if (route.socket_only && !on_socket_) {
      throw forbidden(route.pattern + " is served only on the daemon's socket: run flowctl there");
    }
    if (framing.length > route.max_body) throw body_too_large(route.max_body);
    if (request.method == "HEAD" && framing.has_body()) throw invalid("HEAD takes no body");
    return route;
  }

  /// Gives whether the connection can take another.
  bool serve_request() {
    RequestHead head;
    const Route* route = nullptr;
    try {
      head = read_head();
      route = &admit(head.request, head.framing);
    } catch (const std::exception&) {
      return refuse(head, error_of_current_exception(head.request));
    }
    if (head.framing.expects_continue) {
      connection_.write("HTTP/1.1 100 Continue\r\n\r\n");
      connection_.flush();
    }
    std::function<void()> afterwards;
    const auto answer = [&](std::string body) {
      head.request.body = std::move(body);
      Response response = handle(*route, head.request);
      afterwards = std::move(response.afterwards);
      return finish(std::move(response));
    };
    const auto refuse_body = [&](const Error& error) { return finish(Response::error(error)); };
    const bool reusable = complete_exchange(
        connection_, bounds_,
        {head.framing, head.request.method == "HEAD", route->max_body, answer, refuse_body});
    if (afterwards) afterwards();
    return reusable && hooks_.keep_open();
  }

  static Response handle(const Route& route, const Request& request) {
    try {
      if (request.caller_has_left()) throw unavailable("The caller has left");
      return route.handler(request);
    } catch (const std::exception&) {
      return Response::error(error_of_current_exception(request));
    }
  }

  /// A short body is skipped, so that a caller who is over a rate can keep its connection.
  bool refuse(const RequestHead& head, const Error& error) {
    constexpr std::uint64_t kLongestSkipped = std::uint64_t{64} << 10;
    const Framing& sent = head.framing;
    const bool keep = sent.keep_alive && !sent.expects_continue && sent.length <= kLongestSkipped;
    const HttpExchange exchange{
        .framing = {.keep_alive = keep},
        .head_only = head.request.method == "HEAD",
        .answer = [&](const std::string& /*body*/) { return finish(Response::error(error)); }};
    if (!complete_exchange(connection_, bounds_, exchange)) return false;
    connection_.allow(bounds_.body);
    return connection_.skip(sent.length) && hooks_.keep_open();
  }

  [[nodiscard]] Response finish(Response response) const {
    const Fields& extra = listener_.reply_headers;
    response.headers.insert(response.headers.end(), extra.begin(), extra.end());
    return response;
  }

  HttpConnection connection_;
  bool on_socket_;
  std::string peer_;
  const Listener& listener_;
  const HttpBounds& bounds_;
  const ConnectionHooks& hooks_;
};

}  // namespace

Error error_of_current_exception(const Request& request) {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const StorageError& error) {
    return unavailable(fmt::format("flowd cannot use its database: {}", error.what()));
  } catch (const std::exception& error) {
    log_event("request_failed",
              {{"method", request.method}, {"path", request.path}, {"message", error.what()}});
    return {ErrorKind::kInternal, "internal",
            fmt::format("flowd could not answer: {}",
                        request.admin ? error.what() : "flowd.log has the cause")};
  }
}

void serve_connection(int socket, bool on_socket, const Listener& listener,
                      const HttpBounds& bounds, const ConnectionHooks& hooks) {
  HttpConversation(socket, on_socket, listener, bounds, hooks).run();
}

}  // namespace flow

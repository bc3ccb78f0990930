// Whatever bytes a connection brings, the front answers in HTTP and keeps to a route's bounds.

#include <sys/socket.h>

#include <array>

#include "daemon/http/listener.hpp"
#include "shared/base/json.hpp"
#include "tests/fuzz/target.hpp"

namespace flow {
namespace {

constexpr std::size_t kFuzzedBodyBytes = 64;

Response check_fuzzed_request(const Request& request) {
  expect(request.body.size() <= kFuzzedBodyBytes, "a body is within its limit");
  expect(!request.org.empty(), "a caller has an organization");
  if (!request.query_flag("stream")) return Response::json({request.json(), request.parameters});
  return Response::streamed([&request](Sink& sink) { sink.write(request.body); });
}

struct FuzzedFront {
  FuzzedFront() {
    router.add({"POST", "/v1/{name}", Access::kRun, check_fuzzed_request, kFuzzedBodyBytes});
    router.add({"GET", "/v1/{name}/x", Access::kRead, check_fuzzed_request, kFuzzedBodyBytes});
    listener.router = &router;
    listener.trusted_proxies = {"local", "127.0.0.1"};
    listener.authenticate = [](const Request& request) {
      return Identity{Scopes::parse(request.header("authorization").value_or("admin"))};
    };
  }

  Router router;
  Listener listener;
};

}  // namespace

void fuzz_one(std::string_view bytes) {
  static const FuzzedFront front;
  std::array<int, 2> ends{};
  expect(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0, "no descriptor leaks");
  const Fd client(ends[0]);
  Fd server(ends[1]);
  ::send(client.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  ::shutdown(client.get(), SHUT_WR);
  serve_connection(server.get(), true, front.listener, {.reply = Duration::zero()});
  server.reset();
  std::array<char, 9> start{};
  const bool answered = ::recv(client.get(), start.data(), start.size(), 0) > 0;
  expect(answered == (bytes.find_first_not_of("\r\n") != std::string_view::npos),
         "each request is answered");
  expect(!answered || std::string_view(start.data(), start.size()) == "HTTP/1.1 ",
         "replies are HTTP");
}

}  // namespace flow

// Whatever bytes a connection brings, the front answers in HTTP and keeps to a route's bounds.

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <cstdlib>

#include "daemon/http/conversation.hpp"
#include "shared/error.hpp"
#include "shared/json.hpp"

namespace flow {
namespace {

constexpr std::size_t kFuzzedBodyBytes = 64;

Response check_fuzzed_request(const Request& request) {
  if (request.body.size() > kFuzzedBodyBytes || request.org.empty()) std::abort();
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
}  // namespace flow

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const flow::FuzzedFront front;
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) std::abort();
  const flow::Fd client(ends[0]);
  flow::Fd server(ends[1]);
  ::send(client.get(), data, size, MSG_DONTWAIT);
  ::shutdown(client.get(), SHUT_WR);
  flow::serve_connection(server.get(), true, front.listener, {.reply = flow::Duration::zero()});
  server.reset();
  std::array<char, 9> start{};
  const bool answered = ::recv(client.get(), start.data(), start.size(), 0) > 0;
  if (answered && std::string_view(start.data(), start.size()) != "HTTP/1.1 ") std::abort();
  return 0;
}

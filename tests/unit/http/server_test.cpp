#include "daemon/http/server.hpp"

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <semaphore>
#include <string>
#include <vector>

#include "shared/os/unix_socket.hpp"

namespace flow {
namespace {

constexpr ConnectionLimits kFewConnections{.waiters = 6, .others = 4};

void send_request(const Fd& connection, const std::string& target, std::string_view version) {
  write_all(connection.get(), "GET " + target + " HTTP/" + std::string(version) + "\r\n\r\n");
}

/// A small reply is sent in one piece.
std::string next_reply(const Fd& connection) {
  std::array<char, 4096> bytes{};
  const ssize_t count = ::recv(connection.get(), bytes.data(), bytes.size(), 0);
  REQUIRE(count > 0);
  return {bytes.data(), static_cast<std::size_t>(count)};
}

bool reply_has(const std::string& reply, std::string_view text) { return reply.contains(text); }

/// A server's threads never end, and so neither does this.
struct LastingServer {
  LastingServer() {
    router.add("GET", "/short", Access::kPublic, [](const Request&) { return Response(); });
    router.add("GET", "/wait", Access::kPublic, [this](const Request& request) {
      request.will_wait();
      request.will_wait();
      waiting.release();
      go.acquire();
      return Response();
    });
  }

  Router router;
  std::counting_semaphore<> waiting{0};
  std::counting_semaphore<> go{0};
  HttpServer http{[] {}, kFewConnections};
};

struct ServerFixture {
  ServerFixture() {
    REQUIRE(::mkdtemp(folder.data()) != nullptr);
    server.http.add({listen_unix(folder + "/socket"), &server.router});
    TcpSocket tcp = listen_tcp("127.0.0.1:0");
    socklen_t size = sizeof(port);
    ::getsockname(tcp.socket.get(), reinterpret_cast<sockaddr*>(&port), &size);
    server.http.add({std::move(tcp.socket), &server.router});
  }
  ~ServerFixture() { std::filesystem::remove_all(folder); }

  [[nodiscard]] Fd on_socket() const { return connect_unix(folder + "/socket"); }
  [[nodiscard]] Fd on_tcp() const {
    Fd connection(::socket(AF_INET, SOCK_STREAM, 0));
    REQUIRE(::connect(connection.get(), reinterpret_cast<const sockaddr*>(&port), sizeof(port)) ==
            0);
    return connection;
  }

  static std::string ask(const Fd& connection, const std::string& target) {
    send_request(connection, target, "1.1");
    return next_reply(connection);
  }

  void add_waiter(Fd connection) {
    send_request(connection, "/wait", "1.1");
    server.waiting.acquire();
    waiters.push_back(std::move(connection));
  }

  void release_waiters() {
    server.go.release(std::ssize(waiters));
    for (const Fd& waiter : waiters) CHECK(reply_has(next_reply(waiter), " 200 "));
  }

  LastingServer& server = *new LastingServer;
  std::string folder = std::filesystem::temp_directory_path() / "flow-server-XXXXXX";
  sockaddr_in port{};
  std::vector<Fd> waiters;
};

TEST_CASE_FIXTURE(ServerFixture,
                  "past their share waiters are refused, and short requests served") {
  while (waiters.size() < kFewConnections.waiters) add_waiter(on_socket());
  for (const std::string& refusal : {ask(on_socket(), "/wait"), ask(on_tcp(), "/wait")}) {
    CHECK(reply_has(refusal, " 503 "));
    CHECK(reply_has(refusal, "too_many_waiters"));
    CHECK(reply_has(refusal, "ulimit -n"));
  }
  CHECK_FALSE(server.waiting.try_acquire());
  CHECK(reply_has(ask(on_socket(), "/short"), " 200 "));
  CHECK(reply_has(ask(on_tcp(), "/short"), " 200 "));
  release_waiters();
  CHECK(reply_has(ask(on_socket(), "/short"), " 200 "));
}

TEST_CASE_FIXTURE(ServerFixture, "waiters on TCP leave half of the share to the socket") {
  while (waiters.size() < kFewConnections.waiters / 2) add_waiter(on_tcp());
  CHECK(reply_has(ask(on_tcp(), "/wait"), "too_many_waiters"));
  while (waiters.size() < kFewConnections.waiters) add_waiter(on_socket());
  release_waiters();
}

TEST_CASE_FIXTURE(ServerFixture, "a waiter gives back its place, and keeps its connection") {
  waiters.push_back(on_socket());
  for (std::size_t count = 0; count <= kFewConnections.waiters; ++count) {
    send_request(waiters.front(), "/wait", "1.1");
    release_waiters();
  }
}

TEST_CASE_FIXTURE(ServerFixture, "a connection past the limit waits for a place") {
  std::vector<Fd> silent;
  while (silent.size() < kFewConnections.others) silent.push_back(on_socket());
  const Fd queued = on_socket();
  send_request(queued, "/short", "1.0");
  CHECK(reply_has(ask(on_tcp(), "/short"), " 200 "));
  pollfd answered{.fd = queued.get(), .events = POLLIN};
  CHECK(::poll(&answered, 1, 50) == 0);
  SUBCASE("that a connection leaves") { silent.pop_back(); }
  SUBCASE("that a waiter leaves") { add_waiter(std::move(silent.back())); }
  CHECK(reply_has(next_reply(queued), " 200 "));
  release_waiters();
}

TEST_CASE_FIXTURE(ServerFixture, "idle connections hold at most half of the places") {
  std::vector<Fd> held;
  while (held.size() < kFewConnections.others) {
    const bool closes = reply_has(ask(held.emplace_back(on_tcp()), "/short"), "Connection: close");
    CHECK(closes == (held.size() > kFewConnections.others / 2));
  }
}

TEST_CASE("a request is dropped only where its caller sent an id and has closed the socket") {
  const auto is_handled = [](const std::string& header, int how) {
    bool handled = false;
    Router router;
    router.add("POST", "/", Access::kPublic, [&](const Request&) {
      handled = true;
      return Response();
    });
    std::array<int, 2> ends{};
    REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    const Fd client(ends[0]);
    const Fd server(ends[1]);
    write_all(client.get(), "POST / HTTP/1.0\r\nContent-Length: 2\r\n" + header + "\r\n{}");
    ::shutdown(client.get(), how);
    serve_connection(server.get(), true, {.router = &router});
    return handled;
  };
  CHECK_FALSE(is_handled("X-Flow-Request-Id: 1\r\n", SHUT_RDWR));
  CHECK(is_handled("X-Flow-Request-Id: 1\r\n", SHUT_WR));
  CHECK(is_handled("", SHUT_RDWR));
}

}  // namespace
}  // namespace flow

#include "daemon/http/listener.hpp"

#include <doctest/doctest.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <stdexcept>
#include <thread>

#include "daemon/http/address.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr Duration kShortWait{30};

Response echo_request(const Request& request) {
  return Response::json({{"body", request.body},
                         {"parameters", request.parameters},
                         {"queries", request.queries},
                         {"note", request.header("x-note").value_or("")},
                         {"org", request.org}});
}

constexpr std::size_t kLongTextBytes = 300'000;

Response stream_long_json(const Request& request) {
  if (request.query_flag("wait")) request.will_wait();
  return Response::streamed_json([](Sink& sink) {
    const std::string text(kLongTextBytes, 'x');
    for (const char* part : {"[\"", text.c_str(), "\",\"", text.c_str(), "\"]"}) {
      sink.write(part);
    }
  });
}

void stream_then_fail(Sink& sink) {
  sink.write("one\n");
  sink.write("");
  sink.flush();
  sink.write("two\n");
  throw std::runtime_error("broken");
}

/// A client at one end of a socket pair, and the server on a thread at the other.
class HttpPair {
 public:
  /// `opening` is sent before the server starts, and so before any of its deadlines does.
  explicit HttpPair(HttpBounds bounds = {}, std::string_view opening = {}) : bounds_(bounds) {
    router_.add({"POST", "/echo/{name}", Access::kRun, echo_request, 100});
    router_.add("GET", "/echo/{name}", Access::kRun, echo_request);
    router_.add("GET", "/admin", Access::kAdmin, echo_request);
    router_.add("GET", "/crash", Access::kPublic,
                [](const Request&) -> Response { throw std::runtime_error("private"); });
    router_.add("GET", "/stream", Access::kPublic,
                [](const Request&) { return Response::streamed(stream_then_fail); });
    router_.add("GET", "/long", Access::kPublic, stream_long_json);
    router_.add({.method = "POST", .pattern = "/screened", .screen = [](const Request&) {
                   throw Error(ErrorKind::kRefused, "rate", "Slow down",
                               {{"retry_after_seconds", 1.2}});
                 }});
    listener_.router = &router_;
    listener_.authenticate = [](const Request&) { return Identity{Scopes::parse("run"), "web"}; };
    std::array<int, 2> ends{};
    REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    client_.reset(ends[0]);
    send(opening);
    server_ = std::thread(
        [this, end = Fd(ends[1])] { serve_connection(end.get(), true, listener_, bounds_); });
  }
  ~HttpPair() {
    client_.reset();
    server_.join();
  }

  bool send(std::string_view bytes) {
    return ::send(client_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }
  std::string rest() { return read_all(client_.get(), SIZE_MAX); }
  /// Stops short of the end, which is a reset where the server closed over unread bytes.
  std::string first_bytes(std::size_t count) {
    std::string bytes(count, '\0');
    REQUIRE(::recv(client_.get(), bytes.data(), count, MSG_WAITALL) == std::ssize(bytes));
    return bytes;
  }
  bool hangs_up_within(Duration time) {
    pollfd hangup{.fd = client_.get(), .events = POLLRDHUP};
    return ::poll(&hangup, 1, static_cast<int>(time.count())) > 0;
  }
  std::string ask(std::string_view bytes) {
    send(bytes);
    ::shutdown(client_.get(), SHUT_WR);
    return rest();
  }

 private:
  HttpBounds bounds_;
  Router router_;
  Listener listener_;
  Fd client_;
  std::thread server_;
};

std::string statuses_of(const std::string& replies) {
  constexpr std::string_view kStart = "HTTP/1.1 ";
  std::string statuses;
  for (auto at = replies.find(kStart); at != std::string::npos; at = replies.find(kStart, at + 1)) {
    statuses += (statuses.empty() ? "" : " ") + replies.substr(at + kStart.size(), 3);
  }
  return statuses;
}

std::string statuses_for(const std::string& requests) {
  return statuses_of(HttpPair().ask(requests));
}

Json echoed(const std::string& request) {
  const std::string reply = HttpPair().ask(request);
  return Json::parse(reply.substr(reply.find("\r\n\r\n")));
}

TEST_CASE("a handler gets the caller's own text") {
  const Json seen = echoed(
      "POST /echo/shared%2Fa+b?q=x+y%26&flag HTTP/1.1\r\nX-NOTE:  100%41 \r\nX-Flow-Org: other\r\n"
      "Range: bytes=0-1\r\nAccept-Encoding: gzip\r\nContent-Type: multipart/form-data\r\n"
      "Content-Length: 3\r\n\r\na%b");
  CHECK(seen["parameters"].dump() == R"([["name","shared/a+b"]])");
  CHECK(seen["queries"].dump() == R"([["flag",""],["q","x y&"]])");
  CHECK(seen["note"] == "100%41");
  CHECK(seen["body"] == "a%b");
  CHECK(seen["org"] == "web");
}

TEST_CASE("a query's value may hold '=' and '?'") {
  CHECK(echoed("GET /echo/x?a=b=c==&d=e?f=g HTTP/1.1\r\n\r\n")["queries"].dump() ==
        R"([["a","b=c=="],["d","e?f=g"]])");
}

TEST_CASE("a repeated header is a list, in the order sent") {
  CHECK(
      echoed(
          "GET /echo/x HTTP/1.1\r\nX-Note: 1\nA: b\r\nx-note: 2%41\r\nX-NOTE:3\r\n\r\n")["note"] ==
      "1, 2%41, 3");
}

TEST_CASE(
    "a request line that the library refuses gets an error in JSON, and ends the connection") {
  for (const char* line : {"GET /echo/x", "GET /echo/x HTTP/2", "BREW /echo/x HTTP/1.1", " "}) {
    CAPTURE(line);
    const std::string requests =
        std::string(line) + "\r\nAccept-Encoding: gzip\r\n\r\nGET /echo/x HTTP/1.1\r\n\r\n";
    CHECK(statuses_for(requests) == "400");
    CHECK(echoed(requests)["error"]["code"] == "invalid");
  }
}

TEST_CASE("a body is empty without a length, and whole from chunks") {
  CHECK(echoed("POST /echo/x HTTP/1.1\n\n")["body"] == "");
  CHECK(echoed("POST /echo/x HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\n"
               "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n")["body"] == "abc");
}

TEST_CASE("the body of a refused request is never read as a request") {
  const std::string inner = "GET /echo/x HTTP/1.1\r\n\r\n";
  const std::string framed = " HTTP/1.1\r\nContent-Length: 24\r\n\r\n" + inner;
  CHECK(statuses_for("POST /nowhere" + framed + "GET /admin HTTP/1.1\r\n\r\n") == "404 403");
  CHECK(statuses_for("PUT /echo/x" + framed + "\r\n" + inner) == "405 200");
  CHECK(statuses_for("GET /echo/x" + framed) == "200");
  CHECK(statuses_for("HEAD /echo/x" + framed) == "400");
  CHECK(statuses_for("POST /nowhere HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + inner) ==
        "404");
}

TEST_CASE("what follows a broken chunk is never read as a request") {
  CHECK(statuses_for("POST /echo/x HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
                     "2\r\nabcd\r\nGET /admin HTTP/1.1\r\n\r\n")
            .find("403") == std::string::npos);
}

TEST_CASE("a head that could be read in two ways is refused") {
  for (const char* headers :
       {"Content-Length: 1\r\nContent-Length: 2", "Content-Length: -1", "Content-Length : 1",
        "Content-Length: 99999999999999999999", "Content-Length: 1\r\nTransfer-Encoding: chunked",
        "Transfer-Encoding: gzip, chunked", "A: b\r\n c: d", "A: b\rC: d", "No colon",
        "Content-Length:", "Transfer-Encoding: ", "Content-Length: %31", "Content-Length: 1x",
        "Content-Length: 1\nContent-Length: 1"}) {
    CAPTURE(headers);
    CHECK(statuses_for(std::string("POST /echo/x HTTP/1.1\r\n") + headers + "\r\n\r\n0\r\n\r\n") ==
          "400");
  }
}

TEST_CASE("sizes are bounded to the byte") {
  const std::string post = "POST /echo/x HTTP/1.1\r\n";
  const std::string hundred(100, 'x');
  CHECK(statuses_for(post + "Content-Length: 100\r\n\r\n" + hundred) == "200");
  CHECK(statuses_for(post + "Content-Length: 101\r\n\r\n") == "413");
  const std::string chunks = post + "Transfer-Encoding: chunked\r\n\r\n64\r\n" + hundred;
  CHECK(statuses_for(chunks + "\r\n0\r\n\r\n") == "200");
  CHECK(statuses_for(chunks + "\r\n1\r\nx\r\n0\r\n\r\n") == "413");
  CHECK(statuses_for(chunks + "\r\n" + std::string(9000, '0')) == "413");
  const std::size_t room = HttpBounds().head_bytes - post.size() - 7;
  CHECK(statuses_for(post + "A: " + std::string(room, 'a') + "\r\n\r\n") == "200");
  CHECK(statuses_for(post + "A: " + std::string(room + 1, 'a') + "\r\n\r\n") == "431");
}

TEST_CASE("a body that is cut short reaches no handler") {
  CHECK(statuses_for("POST /echo/x HTTP/1.1\r\nContent-Length: 5\r\n\r\nab") == "400");
  CHECK(statuses_for("POST /echo/x HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab") ==
        "400");
}

TEST_CASE("a peer is cut off at the deadline, however steadily it sends") {
  HttpPair pair({.head_bytes = SIZE_MAX, .head = kShortWait, .linger = kShortWait},
                "GET /echo/x HTTP/1.1\r\nA: ");
  while (pair.send("a")) std::this_thread::sleep_for(Duration(1));
  CHECK(statuses_of(pair.first_bytes(12)) == "408");
}

TEST_CASE("a stalled body and an idle connection time out") {
  HttpPair stalled({.body = kShortWait});
  stalled.send("POST /echo/x HTTP/1.1\r\nContent-Length: 5\r\n\r\nab");
  CHECK(statuses_of(stalled.rest()) == "408");
  HttpPair idle({.between_requests = kShortWait});
  idle.send("GET /echo/x HTTP/1.1\r\n\r\n");
  CHECK(statuses_of(idle.rest()) == "200");
}

TEST_CASE("a screen comes before the scope and the body") {
  const std::string waits = " HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n";
  const std::string reply = HttpPair().ask("POST /screened" + waits);
  CHECK(statuses_of(reply) == "429");
  CHECK(reply.contains("Retry-After: 2\r\n"));
  CHECK(statuses_for("POST /echo/x" + waits + "x") == "100 200");
}

TEST_CASE("a wrong method is told the right ones") {
  const std::string reply = HttpPair().ask("PUT /echo/x HTTP/1.1\r\n\r\n");
  CHECK(reply.contains("Allow: POST, GET\r\n"));
}

TEST_CASE("an unexpected exception tells a stranger nothing") {
  const std::string reply = HttpPair().ask("GET /crash HTTP/1.1\r\n\r\n");
  CHECK(statuses_of(reply) == "500");
  CHECK(!reply.contains("private"));
}

TEST_CASE("a stream that fails lacks its last chunk, and HTTP/1.0 gets no chunks") {
  CHECK(HttpPair().ask("GET /stream HTTP/1.1\r\n\r\n").ends_with("4\r\none\n\r\n4\r\ntwo\n\r\n"));
  CHECK(HttpPair().ask("GET /stream HTTP/1.0\r\n\r\n").ends_with("\r\n\r\none\ntwo\n"));
}

TEST_CASE("streamed JSON is whole on HTTP/1.0, and in chunks that leave the connection usable") {
  const std::string text(kLongTextBytes, 'x');
  const std::string plain = HttpPair().ask("GET /long HTTP/1.0\r\n\r\n");
  CHECK(plain.contains("Content-Type: application/json\r\n"));
  CHECK(plain.ends_with("\r\n\r\n" + Json{text, text}.dump()));

  const std::string replies = HttpPair().ask(
      "GET /long HTTP/1.1\r\nAccept-Encoding: gzip\r\n\r\nGET /admin HTTP/1.1\r\n\r\n");
  CHECK(statuses_of(replies) == "200 403");
  std::string body;
  for (std::size_t at = replies.find("\r\n\r\n") + 4, size = 1; size > 0; at += size + 2) {
    size = std::stoul(replies.substr(at, 8), nullptr, 16);
    CHECK(size <= 64 << 10);
    at = replies.find('\n', at) + 1;
    body += replies.substr(at, size);
  }
  CHECK(body == Json{text, text}.dump());
}

TEST_CASE("only a waiter's stream outlasts a reader that stalls") {
  HttpPair short_request({.reply = kShortWait}, "GET /long HTTP/1.0\r\n\r\n");
  HttpPair waiter({.reply = kShortWait}, "GET /long?wait HTTP/1.0\r\n\r\n");
  CHECK(short_request.hangs_up_within(std::chrono::minutes(1)));
  CHECK_FALSE(waiter.hangs_up_within(2 * kShortWait));
  CHECK(waiter.rest().ends_with("x\"]"));
}

TEST_CASE("X-Forwarded-For counts only as far as trusted proxies vouch for it") {
  const std::vector<std::string> trusted = {"127.0.0.1", "192.0.2.1"};
  CHECK(source_address("192.0.2.9", "192.0.2.7", trusted) == "192.0.2.9");
  CHECK(source_address("127.0.0.1", "", trusted) == "127.0.0.1");
  CHECK(source_address("127.0.0.1", "192.0.2.6, 192.0.2.7", trusted) == "192.0.2.7");
  CHECK(source_address("127.0.0.1", "192.0.2.6,192.0.2.7, 192.0.2.1", trusted) == "192.0.2.7");
  CHECK(source_address("127.0.0.1", "192.0.2.7, unknown", trusted) == "127.0.0.1");
  CHECK(source_address("127.0.0.1", "::FFFF:192.0.2.7", trusted) == "192.0.2.7");
}

}  // namespace
}  // namespace flow

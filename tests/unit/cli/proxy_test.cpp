#include "cli/client/proxy.hpp"

#include <doctest/doctest.h>

#include "shared/base/error.hpp"
#include "shared/protocol/caller.hpp"

namespace flow {
namespace {

std::optional<Proxy> proxy_for(std::string_view url, std::vector<std::string> environment) {
  return Proxy::for_server(ServerUrl::parse(url), {.environment = std::move(environment)});
}

TEST_CASE("a server's URL is read as browsers read it") {
  const ServerUrl named = ServerUrl::parse("HTTPS://Flows.Example.COM:443/Team/a//");
  CHECK(named.origin() + named.prefix == "https://flows.example.com/Team/a");
  const ServerUrl numbered = ServerUrl::parse("http://[FD00::aB]:65535");
  CHECK(numbered.endpoint.host == "fd00::ab");
  CHECK(numbered.authority() == "[fd00::ab]:65535");
  for (const char* url :
       {"", "a", "http:", "http:/a", "http://", "ftp://a", "http://a:0",
        "http://a:", "http://a:65536", "http://a:99999999999", "http://a:-1", "http://::1",
        "http://[::1", "http://[::1]x1", "http://[a]", "http://a b", "http://a/?b"}) {
    CHECK_THROWS_WITH_AS(ServerUrl::parse(url), doctest::Contains("is not a server's URL"), Error);
  }
  CHECK_THROWS_WITH(ServerUrl::parse("https://me:s3cret@a"),
                    "A server's URL takes no user or password: put a token in FLOW_TOKEN");
}

TEST_CASE("each scheme has its own proxy") {
  const std::vector<std::string> all{"HTTPS_PROXY=upper:1", "https_proxy=http://lower:2/",
                                     "http_proxy=", "HTTP_PROXY=HTTP://me:p%40ss%@[::2]"};
  CHECK(proxy_for("https://a", all)->endpoint.text() == "lower:2");
  CHECK(proxy_for("http://a", all)->endpoint.text() == "[::2]:80");
  CHECK(proxy_for("http://a", all)->authorization == "Basic bWU6cEBzcyU=");
  CHECK_FALSE(proxy_for("http://a", {"HTTPS_PROXY=p"}));
  for (const std::string value : {"socks5://p:1", "https://me:pass@p", "p:99999"}) {
    CHECK_THROWS_WITH(proxy_for("https://a", {"HTTPS_PROXY=" + value}),
                      doctest::Contains("HTTPS_PROXY names no proxy"));
  }
}

TEST_CASE("NO_PROXY takes names, domains, ports and networks") {
  const auto is_direct = [](const std::string& host, const std::string& list) {
    return !proxy_for("https://" + host, {"HTTPS_PROXY=p", "NO_PROXY=" + list});
  };
  for (const char* list :
       {"*", "ci.corp.test", "Corp.Test", "x, .corp.test", "*.test", "test:443"}) {
    CHECK_MESSAGE(is_direct("ci.corp.test", list), std::string(list));
  }
  for (const char* list : {"", ".", "orp.test", "ci.corp", "corp.test:8443", "0.0.0.0/0"}) {
    CHECK_FALSE_MESSAGE(is_direct("ci.corp.test", list), std::string(list));
  }
  CHECK(is_direct("10.1.2.3", "10.0.0.0/15"));
  CHECK(is_direct("10.1.2.3", "10.1.2.3:443"));
  CHECK_FALSE(is_direct("10.1.2.3", "10.0.0.0/16,2.3,10.1.2.3/33,10.1.2.3/x,::/0"));
  CHECK(is_direct("[fd00::a]", "fc00::/7"));
  CHECK(is_direct("[fd00::a]", "[fd00:0::A]"));
  for (const char* host : {"localhost", "127.8.0.1", "[::1]"}) CHECK(is_direct(host, ""));
}

}  // namespace
}  // namespace flow

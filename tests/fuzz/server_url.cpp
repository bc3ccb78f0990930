#include "cli/client/server_url.hpp"

#include "cli/client/proxy.hpp"
#include "shared/base/split.hpp"
#include "shared/protocol/caller.hpp"
#include "tests/fuzz/target.hpp"

// Three lines: the URL after "http", $https_proxy or $http_proxy, and $no_proxy.
void flow::fuzz_one(std::string_view bytes) {
  bytes = bytes.substr(0, bytes.find('\0'));  // No argument or variable holds one.
  const std::string written = "http" + std::string(take_until(bytes, '\n'));
  const auto url = unless_refused([&] { return ServerUrl::parse(written); });
  if (!url) return;
  const ServerUrl again = ServerUrl::parse(url->origin() + url->prefix);
  expect(again.endpoint.text() == url->endpoint.text() && again.prefix == url->prefix,
         "a URL reads back");

  const std::string address(take_until(bytes, '\n'));
  const Caller caller{.environment = {"https_proxy=" + address, "http_proxy=" + address,
                                      "no_proxy=" + std::string(bytes)}};
  const auto proxy = unless_refused([&] { return Proxy::for_server(*url, caller); });
  std::string headers = url->authority();
  if (proxy && *proxy) headers += (*proxy)->endpoint.text() + (*proxy)->authorization;
  expect(std::ranges::none_of(headers, [](unsigned char byte) { return byte < ' '; }),
         "no header has a control character");
}

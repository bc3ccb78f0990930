#pragma once

#include <cstdint>
#include <string>

#include "daemon/http/connection.hpp"
#include "daemon/http/message.hpp"

// The guards on either side of cpp-httplib's parser. All of them throw Error.
namespace flow {

struct RequestHead {
  std::string request_line;  ///< Spelled so that the library reads what the caller meant.
  /// Names in lower case, and each of them once. The library sees none of these: it would pass over
  /// a malformed one, overflow the stack on a long Range, and in some versions percent-decode them.
  Fields headers;
};

/// Takes it off the connection, within its bounds.
RequestHead read_head(HttpConnection& connection, const HttpBounds& bounds);

/// How a request and its reply lie on the connection.
struct Framing {
  /// Refuses whatever a proxy in front might read differently.
  static Framing of(const Request& request, bool http_1_0);

  bool http_1_0 = false;
  bool keep_alive = false;
  bool expects_continue = false;
  bool chunked = false;
  bool gzip = false;
  std::uint64_t length = 0;

  [[nodiscard]] bool has_body() const { return chunked || length > 0; }
};

}  // namespace flow

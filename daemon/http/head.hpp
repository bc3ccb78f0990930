#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "daemon/http/message.hpp"

namespace flow {

/// How a request and its reply lie on the connection.
struct Framing {
  bool http_1_0 = false;
  bool keep_alive = false;
  bool expects_continue = false;
  bool chunked = false;
  std::uint64_t length = 0;
  bool gzip = false;

  [[nodiscard]] bool has_body() const { return chunked || length > 0; }
};

struct RequestHead {
  Request request;  ///< Its method, path, queries and headers.
  Framing framing;
};

/// The length of the head at the start of `bytes`, with its empty line; 0 if it is not whole yet.
std::size_t head_length(std::string_view bytes);

/// Refuses whatever a proxy in front might read differently. Throws Error.
RequestHead parse_head(std::string_view head);

}  // namespace flow

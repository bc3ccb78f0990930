#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "daemon/http/connection.hpp"
#include "daemon/http/head.hpp"

namespace flow {

/// The rest of a request whose head has been read, and its reply.
struct HttpExchange {
  Framing framing;  ///< With no body in it, none is read.
  bool head_only = false;
  std::size_t max_body = 0;  ///< After decoding.
  /// Gives the reply to the decoded body, or to the reason why there is none. Neither throws.
  std::function<Response(std::string body)> answer;
  std::function<Response(const Error&)> refuse;
};

/// Decodes the body and writes the reply, by way of cpp-httplib. Gives whether the connection can
/// take another request.
bool complete_exchange(HttpConnection& connection, const HttpBounds& bounds,
                       const HttpExchange& exchange);

/// The refusal of a body past `limit` bytes.
Error body_too_large(std::size_t limit);

}  // namespace flow

#include "daemon/http/router.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// Takes "/segment" off the front, and gives it without the slash.
std::string_view take_path_segment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(segment.size() + 1);
  return segment;
}

std::optional<Fields> match_route_pattern(std::string_view pattern, std::string_view path) {
  Fields parameters;
  while (pattern.starts_with('/') && path.starts_with('/')) {
    const std::string_view wanted = take_path_segment(pattern);
    const std::string_view given = take_path_segment(path);
    if (wanted.starts_with('{') && !given.empty()) {
      parameters.emplace_back(wanted.substr(1, wanted.size() - 2), url_unescape(given));
    } else if (wanted != given) {
      return std::nullopt;
    }
  }
  return pattern.empty() && path.empty() ? std::optional(std::move(parameters)) : std::nullopt;
}

}  // namespace

const Route& Router::match(Request& request) const {
  const std::string_view method =
      request.method == "HEAD" ? std::string_view("GET") : request.method;
  std::vector<std::string_view> other_methods;
  for (const Route& route : routes_) {
    std::optional<Fields> parameters = match_route_pattern(route.pattern, request.path);
    if (!parameters) continue;
    if (route.method == method) {
      request.parameters = std::move(*parameters);
      return route;
    }
    other_methods.emplace_back(route.method);
  }
  if (other_methods.empty()) throw not_found(fmt::format("There is no route {}", request.path));
  throw Error(ErrorKind::kWrongMethod, "method_not_allowed",
              fmt::format("{} takes {}, not {}", request.path, fmt::join(other_methods, " or "),
                          request.method),
              {{"allow", fmt::to_string(fmt::join(other_methods, ", "))}});
}

}  // namespace flow

#include "daemon/http/message.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "daemon/base/log.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {
namespace {

const std::string* field_named(const Fields& fields, std::string_view name) {
  const auto field = std::ranges::find(fields, name, &Fields::value_type::first);
  return field != fields.end() ? &field->second : nullptr;
}

}  // namespace

void Request::will_wait() const {
  if (on_wait) on_wait();
}

void Request::require_caller() const {
  pollfd hangup{.fd = connection};
  if (on_socket && !request_id.empty() && ::poll(&hangup, 1, 0) > 0) {
    throw unavailable("The caller has left");
  }
}

const std::string& Request::parameter(std::string_view name) const {
  const std::string* value = field_named(parameters, name);
  if (value == nullptr) throw std::logic_error(fmt::format("The route has no {{{}}}", name));
  return *value;
}

std::optional<std::string_view> Request::header(std::string_view name) const {
  const std::string* value = field_named(headers, name);
  return value != nullptr ? std::optional<std::string_view>(*value) : std::nullopt;
}

std::optional<std::string> Request::query(std::string_view name) const {
  const std::string* value = field_named(queries, name);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::string_view Request::local_attempt() const {
  return on_socket ? header("x-flow-attempt").value_or("") : "";
}

bool Request::query_flag(std::string_view name, bool otherwise) const {
  const std::string* value = field_named(queries, name);
  if (value == nullptr) return otherwise;
  if (*value == "true" || *value == "1" || value->empty()) return true;
  if (*value == "false" || *value == "0") return false;
  throw invalid(fmt::format("'{}' in the query must be true or false", name));
}

std::optional<std::int64_t> Request::query_integer(std::string_view name) const {
  const std::string* text = field_named(queries, name);
  if (text == nullptr) return std::nullopt;
  if (const auto value = parse_all_as<std::int64_t>(*text)) return value;
  throw invalid(fmt::format("'{}' in the query must be a whole number", name));
}

std::optional<Duration> Request::query_duration(std::string_view name) const {
  return query(name).transform([](const std::string& text) { return parse_duration(text); });
}

Json Request::json(std::size_t max_values) const {
  if (body.empty()) return Json::object();
  Json value = parse_json(body, "The body", max_values);
  if (!value.is_object()) throw invalid("The body must be a JSON object");
  return value;
}

Json Request::json_with(std::initializer_list<std::string_view> keys) const {
  Json value = json();
  require_known_keys(value, keys);
  return value;
}

Response Response::json(const Json& value, int status) {
  return {.status = status, .body = dump_json(value) + '\n'};
}

Response Response::text(std::string body, std::string content_type) {
  return {.content_type = std::move(content_type), .body = std::move(body)};
}

Response Response::streamed(std::function<void(Sink&)> stream, int status) {
  return {.status = status, .content_type = "application/x-ndjson", .stream = std::move(stream)};
}

Response Response::streamed_json(std::function<void(Sink&)> stream, int status) {
  return {.status = status, .stream = std::move(stream)};
}

Response Response::error(const Error& error) {
  Response response = json(error.to_json(), http_status(error.kind()));
  const auto delay = error.details().find("retry_after_seconds");
  if (delay != error.details().end() && delay->is_number()) {
    const auto seconds = static_cast<std::int64_t>(std::ceil(delay->get<double>()));
    response.headers.emplace_back("Retry-After",
                                  std::to_string(std::max<std::int64_t>(seconds, 1)));
  }
  if (error.kind() == ErrorKind::kWrongMethod)
    response.headers.emplace_back("Allow", error.details().value("allow", ""));
  if (error.kind() == ErrorKind::kUnauthorized)
    response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

Error error_of_current_exception(const Request& request) {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const StorageError& error) {
    return unavailable(fmt::format("flowd cannot use its database: {}", error.what()));
  } catch (const std::exception& error) {
    log_event("request_failed",
              {{"method", request.method}, {"path", request.path}, {"message", error.what()}});
    return {ErrorKind::kInternal, "internal",
            fmt::format("flowd could not answer: {}",
                        request.admin ? error.what() : "flowd.log has the cause")};
  }
}

}  // namespace flow

#include "shared/error.hpp"

#include <cerrno>
#include <system_error>

#include "shared/json.hpp"

namespace flow {

Error::Error(int status, std::string code, const std::string& message)
    : Error(status, std::move(code), message, Json::object()) {}

Error::Error(int status, std::string code, const std::string& message, Json details)
    : std::runtime_error(message),
      status_(status),
      code_(std::move(code)),
      details_(std::make_shared<const Json>(std::move(details))) {}

Error Error::from_json(int status, const Json& body) {
  Json details = body.at("error");
  const std::string code = details.value("code", "error");
  const std::string message = details.value("message", "");
  details.erase("code");
  details.erase("message");
  return {status, code, message, std::move(details)};
}

Json Error::to_json() const {
  Json error = *details_;
  error["code"] = code_;
  error["message"] = what();
  return {{"error", std::move(error)}};
}

Error invalid(const std::string& message) { return {400, "invalid", message}; }
Error forbidden(const std::string& message) { return {403, "forbidden", message}; }
Error not_found(const std::string& message) { return {404, "not_found", message}; }
Error conflict(const std::string& message) { return {409, "conflict", message}; }
Error too_large(const std::string& message) { return {413, "too_large", message}; }

Error unavailable(const std::string& message) {
  return {503, "unavailable", message, {{"retry_after_seconds", 5}}};
}

void throw_errno(std::string_view action) {
  const int code = errno;
  throw std::system_error(code, std::generic_category(), std::string(action));
}

}  // namespace flow

#include "shared/base/error.hpp"

#include <cerrno>
#include <system_error>

#include "shared/base/json.hpp"

namespace flow {

Error::Error(ErrorKind kind, std::string code, const std::string& message)
    : Error(kind, std::move(code), message, Json::object()) {}

Error::Error(ErrorKind kind, std::string code, const std::string& message, Json details)
    : std::runtime_error(message),
      kind_(kind),
      code_(std::move(code)),
      details_(std::make_shared<const Json>(std::move(details))) {}

Error Error::from_json(ErrorKind kind, const Json& body) {
  Json details = body.at("error");
  const std::string code = details.value("code", "error");
  const std::string message = details.value("message", "");
  details.erase("code");
  details.erase("message");
  return {kind, code, message, std::move(details)};
}

Json Error::to_json() const {
  Json error = *details_;
  error["code"] = code_;
  error["message"] = what();
  return {{"error", std::move(error)}};
}

Error invalid(const std::string& message) { return {ErrorKind::kInvalid, "invalid", message}; }
Error forbidden(const std::string& message) {
  return {ErrorKind::kForbidden, "forbidden", message};
}
Error not_found(const std::string& message) { return {ErrorKind::kNotFound, "not_found", message}; }
Error conflict(const std::string& message) { return {ErrorKind::kConflict, "conflict", message}; }
Error too_large(const std::string& message) { return {ErrorKind::kTooLarge, "too_large", message}; }

Error unavailable(const std::string& message) {
  return {ErrorKind::kUnavailable, "unavailable", message, {{"retry_after_seconds", 5}}};
}

void throw_errno(std::string_view action) {
  const int code = errno;
  throw std::system_error(code, std::generic_category(), std::string(action));
}

}  // namespace flow

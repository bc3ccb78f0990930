#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "shared/json_fwd.hpp"

namespace flow {

/// A failure to tell a user about. It crosses the API unchanged, and its HTTP status decides
/// flowctl's exit code. The message names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  Error(int status, std::string code, const std::string& message);
  /// `details` is an object whose members join `code` and `message` on the wire.
  Error(int status, std::string code, const std::string& message, Json details);

  static Error from_json(int status, const Json& body);

  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] const std::string& code() const { return code_; }
  [[nodiscard]] const Json& details() const { return *details_; }
  /// {"error": {"code", "message", ...details}}
  [[nodiscard]] Json to_json() const;

 private:
  int status_;
  std::string code_;
  std::shared_ptr<const Json> details_;
};

Error invalid(const std::string& message);      ///< 400, exit 2
Error forbidden(const std::string& message);    ///< 403, exit 2
Error not_found(const std::string& message);    ///< 404, exit 2
Error conflict(const std::string& message);     ///< 409, exit 2
Error too_large(const std::string& message);    ///< 413, exit 2
Error unavailable(const std::string& message);  ///< 503 with Retry-After: 5, exit 69

/// Throws std::system_error for errno, as "`action`: No such file or directory".
[[noreturn]] void throw_errno(std::string_view action);

}  // namespace flow

#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "shared/base/json_fwd.hpp"

namespace flow {

/// What went wrong, as far as a program can act on it.
enum class ErrorKind : std::uint8_t {
  kInvalid,
  kUnauthorized,
  kForbidden,
  kNotFound,
  kWrongMethod,
  kTooSlow,
  kConflict,
  kTooLarge,
  kUnsupported,
  kRefused,  ///< By a limit, which passes.
  kHeadersTooLarge,
  kInternal,
  kUnavailable,
};

/// A failure to tell a user about. It crosses the API unchanged, and its kind decides the HTTP
/// status and flowctl's exit code. The message names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, std::string code, const std::string& message);
  /// `details` is an object whose members join `code` and `message` on the wire.
  Error(ErrorKind kind, std::string code, const std::string& message, Json details);

  static Error from_json(ErrorKind kind, const Json& body);

  [[nodiscard]] ErrorKind kind() const { return kind_; }
  [[nodiscard]] const std::string& code() const { return code_; }
  [[nodiscard]] const Json& details() const { return *details_; }
  /// {"error": {"code", "message", ...details}}
  [[nodiscard]] Json to_json() const;

 private:
  ErrorKind kind_;
  std::string code_;
  std::shared_ptr<const Json> details_;
};

Error invalid(const std::string& message);
Error forbidden(const std::string& message);
Error not_found(const std::string& message);
Error conflict(const std::string& message);
Error too_large(const std::string& message);
Error unavailable(const std::string& message);

/// Throws std::system_error for errno, as "`action`: No such file or directory".
[[noreturn]] void throw_errno(std::string_view action);

/// The database could not read or write. Never an Error, so no transition mistakes it for a fault
/// of the flow.
class StorageError : public std::runtime_error {
 public:
  StorageError(const std::string& message, bool disk_full)
      : std::runtime_error(message), disk_full_(disk_full) {}
  [[nodiscard]] bool disk_full() const { return disk_full_; }

 private:
  bool disk_full_;
};

}  // namespace flow

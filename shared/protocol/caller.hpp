#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flow {

/// What a run's commands inherit from the local flowctl that started it. None of it need be UTF-8.
struct Caller {
  std::string directory;
  mode_t umask = 022;
  std::int64_t open_files = 0;           ///< The soft limit; zero means the usual one.
  std::vector<std::string> environment;  ///< NAME=value

  // The rest is for `flowctl exec`.
  std::vector<std::string> command;  ///< The exact arguments, which JSON input cannot always hold.
  std::string stdio_socket;          ///< Where each attempt fetches its stdin and stdout, if set.

  /// This process's directory, umask, open-file limit and environment.
  static Caller current();

  /// Only PATH, HOME, USER, LANG and TZ: what a run gets that no local flowctl started.
  [[nodiscard]] Caller baseline() const;

  [[nodiscard]] std::optional<std::string_view> variable(std::string_view name) const;

  /// Bytes, which go over the API in base64. `decode` throws Error.
  [[nodiscard]] std::string encode() const;
  static Caller decode(std::string_view bytes);
};

}  // namespace flow

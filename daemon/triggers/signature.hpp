#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "shared/base/error.hpp"
#include "shared/base/time.hpp"

namespace flow {

struct SignedMessage {
  /// A header's value, by its name in lower case.
  std::function<std::optional<std::string_view>(std::string_view)> header;
  std::string_view body;
};

/// What the headers of a correctly signed message say.
struct HookHeaders {
  std::string id;
  std::string event;  ///< GitHub's name for it; empty in the other schemes.
};

/// Suits every scheme.
std::string new_hook_secret();
/// For one that a sender has made. Throws an Error, which does not quote it.
void check_hook_secret(std::string_view scheme, std::string_view secret);

/// The one reply to a bad signature and to an unknown hook, so that neither tells the other apart.
Error unauthorized_hook();

/// Throws an Error (401) unless one of the secrets signed the message, and within 5 minutes of
/// `now` where the scheme has a time.
HookHeaders verify_signature(std::string_view scheme, std::span<const std::string> secrets,
                             const SignedMessage& message, WallTime now);

}  // namespace flow

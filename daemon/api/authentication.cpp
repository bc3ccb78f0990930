#include "daemon/api/authentication.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <array>
#include <charconv>

#include "daemon/store/readers.hpp"
#include "daemon/store/tokens.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/os/restrictions.hpp"
#include "shared/os/unix_socket.hpp"

namespace flow {
namespace {

std::array<int, 3> version_numbers(std::string_view text) {
  std::array<int, 3> numbers{};
  for (int& number : numbers) {
    const std::string_view part = take_until(text, '.');
    std::from_chars(part.data(), part.data() + part.size(), number);
  }
  return numbers;
}

std::string_view caller_version(const Request& request) {
  return request.header("x-flow-version").value_or(FLOW_VERSION);
}

/// Versions with the same first number can talk, and any version can ask for status or a stop.
void check_caller_version(const Request& request, bool replaceable) {
  if (request.path.starts_with("/v1/daemon")) return;
  const auto refusal = [&](const char* code, std::string_view remedy) {
    return Error(ErrorKind::kUnavailable, code,
                 fmt::format("This flowctl is version {}, but flowd is {}: {}",
                             caller_version(request), FLOW_VERSION, remedy));
  };
  if (replaceable && is_from_newer_flowctl(request)) {
    throw refusal("daemon_outdated", "install the newer flowd beside flowctl");
  }
  if (version_numbers(caller_version(request))[0] != version_numbers(FLOW_VERSION)[0]) {
    throw refusal("version_mismatch",
                  "use the flowctl that came with it, or upgrade it and 'flowctl daemon restart'");
  }
}

}  // namespace

bool is_from_newer_flowctl(const Request& request) {
  return version_numbers(caller_version(request)) > version_numbers(FLOW_VERSION);
}

bool is_from_freer_flowctl(const Request& request) {
  static const Restrictions own;
  return request.header("x-flow-version") && own.is_freer(peer_of(request.connection).pid);
}

Identity authenticate_local(const Request& request, bool replaceable) {
  check_caller_version(request, replaceable);
  if (replaceable && !request.path.starts_with("/v1/daemon") && is_from_freer_flowctl(request)) {
    throw Error(ErrorKind::kUnavailable, "daemon_restricted",
                "flowd was started with restrictions that this caller does not have: run 'flowctl "
                "daemon restart' to remove them");
  }
  return {.scopes = Scopes::all()};
}

Identity authenticate_bearer(const Request& request, Tokens& tokens) {
  std::string_view credentials = request.header("authorization").value_or("");
  if (absl::AsciiStrToLower(std::string(take_until(credentials, ' '))) != "bearer") {
    throw Error(ErrorKind::kUnauthorized, "unauthorized",
                "Send 'Authorization: Bearer TOKEN', or set FLOW_TOKEN for flowctl. "
                "'flowctl token create' makes a token");
  }
  std::optional<Identity> identity = tokens.identify(trimmed(credentials));
  if (!identity) {
    throw Error(ErrorKind::kUnauthorized, "unauthorized",
                "The token is unknown or revoked: see 'flowctl token list'");
  }
  check_caller_version(request, false);
  return std::move(*identity);
}

std::optional<Identity> Tokens::identify(std::string_view token) {
  const std::string wanted = digest(token);
  const std::scoped_lock lock(mutex_);
  if (!known_) known_ = load();
  const auto found = known_->find(wanted);
  return found != known_->end() ? std::optional(found->second) : std::nullopt;
}

void Tokens::reread() {
  const std::scoped_lock lock(mutex_);
  known_.reset();
}

Tokens::ByDigest Tokens::load() const {
  ByDigest tokens;
  for (const TokenRecord& token : readers_.read(store::list_tokens)) {
    tokens[token.digest.bytes] = {Scopes::parse(token.scopes), token.org, token.name};
  }
  return tokens;
}

}  // namespace flow

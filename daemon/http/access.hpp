#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace flow {

/// What a route asks of its caller. All but kPublic are also the scopes of a token.
enum class Access : std::uint8_t { kPublic, kRead, kRun, kSignal, kApprove, kAdmin };

std::string_view name_of(Access access);

/// A set of scopes. `admin` holds all the others.
class Scopes {
 public:
  /// From names with commas between them. Throws Error.
  static Scopes parse(std::string_view text);
  static Scopes all() { return Scopes().add(Access::kAdmin); }

  Scopes& add(Access access);
  [[nodiscard]] bool allow(Access access) const;
  [[nodiscard]] std::vector<std::string> names() const;
  /// What `parse` reads.
  [[nodiscard]] std::string text() const;

 private:
  [[nodiscard]] bool holds(Access access) const;

  unsigned bits_ = 0;
};

/// Who a listener has found a request to come from.
struct Identity {
  Scopes scopes;
  std::string org = "default";  ///< An admin may name another with X-Flow-Org.
  std::string token_name;       ///< Empty on the socket.
};

/// Throws Error unless this is 1 to 64 letters, digits, '.', '_' or '-'. `what`: "a token".
void check_plain_name(std::string_view name, std::string_view what);

}  // namespace flow

#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include "shared/base/split.hpp"
#include "shared/base/time.hpp"

namespace flow {

/// A run's public id: random, so it is also unique across homes and restored backups.
struct RunId {
  std::string text;
  auto operator<=>(const RunId&) const = default;
};

// Row numbers. Zero means none.
enum class RunKey : std::int64_t {};
enum class StepKey : std::int64_t {};
enum class AttemptKey : std::int64_t {};
enum class FlowKey : std::int64_t {};
enum class VersionKey : std::int64_t {};
enum class BudgetKey : std::int64_t {};

/// An attached flowctl that hosts its run's supervisors: a random number, and zero for none.
enum class HostId : std::int64_t {};

template <typename Key>
constexpr std::int64_t number_of(Key key) {
  return static_cast<std::int64_t>(key);
}

template <typename Key>
constexpr bool is_set(Key key) {
  return key != Key{};
}

struct AttemptId {
  RunId run;
  AttemptKey key{};

  /// Safe as a file name; also the value of FLOW_ATTEMPT_ID.
  [[nodiscard]] std::string text() const { return run.text + '-' + std::to_string(number_of(key)); }
  static std::optional<AttemptId> parse(std::string_view text) {
    const std::size_t dash = text.find('-');
    if (dash == std::string_view::npos) return std::nullopt;
    const auto number = parse_all_as<std::int64_t>(text.substr(dash + 1));
    if (!number) return std::nullopt;
    return AttemptId{{std::string(text.substr(0, dash))}, AttemptKey{*number}};
  }
  auto operator<=>(const AttemptId&) const = default;
};

/// One unpaused stretch of a run.
struct SandboxId {
  RunId run;
  std::int64_t generation = 0;

  /// Safe as a file name.
  [[nodiscard]] std::string text() const { return run.text + '.' + std::to_string(generation); }
  auto operator<=>(const SandboxId&) const = default;
};

/// The time comes first, so that the daemon's index of these grows at one end.
std::string new_request_id();

/// When `new_request_id` made it; nothing for an id of another form.
std::optional<WallTime> time_of_request_id(std::string_view id);

}  // namespace flow

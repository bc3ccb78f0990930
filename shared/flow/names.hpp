#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// How a command line or a definition names a flow, a pool or a secret.
namespace flow {

inline constexpr std::array<std::string_view, 4> kFlowFileExtensions{".yaml", ".yml", ".json",
                                                                     ".jsonc"};

bool has_flow_file_extension(std::string_view path);

/// By its spelling alone, so that a stray file cannot stand in for a stored flow.
bool names_flow_file(std::string_view target);

/// NAME or NAME@VERSION.
struct FlowVersion {
  std::string name;
  std::optional<std::int64_t> version;

  /// Nothing where there is an @ with no name before it, or no version from 1 after it.
  static std::optional<FlowVersion> parse(std::string_view text);
};

bool is_pool_name(std::string_view name);
/// What to tell whoever gave one that is not.
std::string not_a_pool_name(std::string_view name);

/// Well inside what Linux allows one variable.
inline constexpr std::size_t kMaxSecretBytes = std::size_t{64} << 10;

/// A secret reaches its steps as a variable that a shell can read.
bool is_secret_name(std::string_view name);

/// Throws an Error where the two cannot be stored.
void check_secret(std::string_view name, std::string_view value);

}  // namespace flow

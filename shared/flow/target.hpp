#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// How a command line or a `flow` step names a flow.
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

}  // namespace flow

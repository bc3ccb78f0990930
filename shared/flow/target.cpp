#include "shared/flow/target.hpp"

#include <algorithm>

#include "shared/base/split.hpp"
#include "shared/flow/flow_file.hpp"

namespace flow {

bool has_flow_file_extension(std::string_view path) {
  return std::ranges::any_of(kFlowFileExtensions,
                             [&](std::string_view extension) { return path.ends_with(extension); });
}

bool names_flow_file(std::string_view target) {
  if (has_flow_file_extension(target) || !FlowAddress::parse(target).name.empty()) return true;
  if (target.starts_with("shared/")) take_until(target, '/');
  return target.contains('/');
}

std::optional<FlowVersion> FlowVersion::parse(std::string_view text) {
  const std::size_t at = text.find('@');
  if (at == std::string_view::npos) return FlowVersion{std::string(text)};
  const auto version = parse_all_as<std::int64_t>(text.substr(at + 1));
  if (at == 0 || version.value_or(0) < 1) return std::nullopt;
  return FlowVersion{std::string(text.substr(0, at)), version};
}

}  // namespace flow

#include "shared/flow/names.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/flow_file.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

constexpr std::size_t kLongestPoolName = 64;

}  // namespace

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

bool is_pool_name(std::string_view name) {
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  return !name.empty() && name.size() <= kLongestPoolName && absl::ascii_isalnum(name.front()) &&
         std::ranges::all_of(name, fits);
}

std::string not_a_pool_name(std::string_view name) {
  return fmt::format(
      "'{}' cannot name a pool; use up to {} letters, digits, _, - and ., and begin with a letter "
      "or digit",
      excerpt(name), kLongestPoolName);
}

bool is_secret_name(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(static_cast<unsigned char>(name.front())) &&
         std::ranges::all_of(name, is_variable_letter);
}

void check_secret(std::string_view name, std::string_view value) {
  if (!is_secret_name(name)) {
    throw invalid(fmt::format(
        "'{}' cannot name a secret, which is a variable: use letters, digits and '_'", name));
  }
  if (value.size() > kMaxSecretBytes || value.contains('\0')) {
    throw invalid("A secret is text of at most 64 KiB, with no NUL: encode binary data as base64");
  }
}

}  // namespace flow

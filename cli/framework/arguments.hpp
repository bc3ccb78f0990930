#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/json_fwd.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/names.hpp"

namespace flow {

/// What was typed, under the names in the description: "--timeout", "RUN". The typed readers throw
/// an Error that names the argument.
class Arguments {
 public:
  void add(std::string_view name, std::string value);

  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] const std::vector<std::string>& all(std::string_view name) const;
  /// Empty where it was left out, as for a flag.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;

  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view name,
                                                    std::int64_t minimum = 0) const;
  [[nodiscard]] std::optional<Duration> duration(std::string_view name) const;
  /// JSON text, @FILE, or @- for stdin. Null where it was left out.
  [[nodiscard]] Json json(std::string_view name) const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

/// parse_duration, with the argument's name in its Error.
Duration duration_argument(std::string_view name, std::string_view text);

/// Gives `text`, or throws where JSON could not carry it unchanged.
std::string require_utf8(std::string_view what, std::string text);

FlowVersion flow_version_argument(const std::string& text);

}  // namespace flow

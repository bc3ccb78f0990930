#include "shared/protocol/directive.hpp"

#include <algorithm>
#include <array>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

constexpr std::array<std::string_view, 5> kDirectiveNames{"goto", "finish", "fail", "retry",
                                                          "pause"};

}  // namespace

std::string Directive::encode() const {
  Json json{{"kind", kDirectiveNames.at(static_cast<std::size_t>(kind))}, {"argument", argument}};
  if (correlation) json["correlation"] = *correlation;
  if (duration) json["duration"] = format_duration(*duration);
  return dump_json(json);
}

Directive Directive::decode(std::string_view text) {
  const Json json = parse_json(text, "$FLOW_DIRECTIVE");
  const auto named = enum_named<Kind>(kDirectiveNames, required_string(json, "kind"));
  if (!named) throw invalid("Unknown directive: use `flowctl step`");
  const auto length = optional_string(json, "duration");
  return {.kind = *named,
          .argument = optional_string(json, "argument").value_or(""),
          .correlation = optional_string(json, "correlation"),
          .duration = length ? std::optional(parse_duration(*length)) : std::nullopt};
}

}  // namespace flow

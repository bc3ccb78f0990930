#include "shared/flow/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "shared/base/suggest.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

constexpr auto kCommandOnlyVariables = std::to_array<std::string_view>(
    {"FLOW_ATTEMPT_ID", "FLOW_DIRECTIVE", "FLOW_INPUT", "FLOW_OUTPUT"});
constexpr auto kOtherStepVariables = std::to_array<std::string_view>(
    {"FLOW_ATTEMPT", "FLOW_CALLER_DIR", "FLOW_ERROR", "FLOW_FAILED_STEP", "FLOW_HOME", "FLOW_ITEM",
     "FLOW_NAME", "FLOW_ORG", "FLOW_RUN_ID", "FLOW_SANDBOX_DIR", "FLOW_SCHEDULED_AT",
     "FLOW_STATE_DIR", "FLOW_STATUS", "FLOW_STEP", "FLOW_VISIT"});

std::optional<std::string> closest_key(std::string_view word, KeyList known) {
  return closest_match(word, {known.begin(), known.end()});
}

}  // namespace

bool lists_key(KeyList keys, std::string_view key) { return std::ranges::contains(keys, key); }

KeyList company_of_step_key(std::string_view key) {
  static const std::map<std::string_view, std::vector<std::string_view>> company{
      {"exclude", {"matrix"}},
      {"fail_fast", {"parallel", "for_each", "matrix"}},
      {"generates", {"sources"}},
      {"input", {"flow"}},
      {"keep_going", {"parallel", "for_each", "matrix"}},
      {"max_parallel", {"parallel", "for_each", "matrix"}},
      {"pool", {"run", "parallel"}},
      {"sources", {"run"}}};
  if (const auto found = company.find(key); found != company.end()) return found->second;
  return {};
}

bool is_step_variable(std::string_view name) {
  return is_command_only_variable(name) || lists_key(kOtherStepVariables, name);
}

bool is_command_only_variable(std::string_view name) {
  return lists_key(kCommandOnlyVariables, name);
}

std::string suggest_among(std::string_view word, KeyList known, std::string_view what) {
  constexpr std::size_t kLongestListing = 400;
  if (known.empty()) return fmt::format("there are no {}", what);
  if (const auto meant = closest_key(word, known)) return fmt::format("did you mean '{}'?", *meant);
  return fmt::format("known {}: {}", what,
                     excerpt(fmt::format("{}", fmt::join(known, ", ")), kLongestListing));
}

}  // namespace flow

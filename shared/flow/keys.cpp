#include "shared/flow/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "shared/base/suggest.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

struct KeySynonym {
  std::string_view written;
  std::string_view meant;
};

constexpr auto kKeySynonyms = std::to_array<KeySynonym>({
    {"after", "needs"},
    {"cmd", "run"},
    {"command", "run"},
    {"concurrency", "max_concurrent_runs"},
    {"delay", "backoff_seconds"},
    {"depends_on", "needs"},
    {"environment", "env"},
    {"id", "name"},
    {"jobs", "steps"},
    {"limits", "run_limits"},
    {"matrix", "for_each"},
    {"max_attempts", "attempts"},
    {"on", "triggers"},
    {"options", "enum"},
    {"retries", "retry"},
    {"schedule", "cron"},
    {"script", "run"},
    {"steps", "parallel"},
    {"tasks", "steps"},
    {"timeout", "step_timeout_seconds"},
    {"timeout-minutes", "timeout_seconds"},
    {"timeout_seconds", "step_timeout_seconds"},
    {"uses", "flow"},
    {"when", "if"},
    {"with", "input"},
    {"working-directory", "cwd"},
});

struct KeyHome {
  KeyList keys;
  std::string_view place;
};

constexpr auto kKeyHomes = std::to_array<KeyHome>({
    {kRunLimitKeys, "under the flow's run_limits"},
    {kRetryKeys, "under retry"},
    {kResourceKeys, "under resources"},
    {kPauseKeys, "under pause"},
    {kApprovalKeys, "under approval"},
    {kStepKeys, "on a step"},
    {kFlowKeys, "at the top of the flow"},
});

constexpr auto kCommandOnlyVariables = std::to_array<std::string_view>(
    {"FLOW_ATTEMPT_ID", "FLOW_DIRECTIVE", "FLOW_INPUT", "FLOW_OUTPUT"});
constexpr auto kOtherStepVariables = std::to_array<std::string_view>(
    {"FLOW_ATTEMPT", "FLOW_CALLER_DIR", "FLOW_HOME", "FLOW_ITEM", "FLOW_NAME", "FLOW_ORG",
     "FLOW_RUN_ID", "FLOW_SANDBOX_DIR", "FLOW_STATUS", "FLOW_STEP", "FLOW_VISIT"});

bool lists_key(KeyList keys, std::string_view key) {
  return std::ranges::find(keys, key) != keys.end();
}

std::optional<std::string> closest_key(std::string_view word, KeyList known) {
  return closest_match(word, {known.begin(), known.end()});
}

}  // namespace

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

std::string suggest_key(std::string_view key, KeyList known) {
  if (key.contains(kNoBreakSpace)) {
    return "replace the no-break space (U+00A0) in it with a plain space";
  }
  for (const auto& [written, meant] : kKeySynonyms) {
    if (key == written && lists_key(known, meant)) return fmt::format("did you mean '{}'?", meant);
  }
  if (!closest_key(key, known)) {
    for (const auto& [keys, place] : kKeyHomes) {
      if (lists_key(keys, key)) return fmt::format("it belongs {}; check the indentation", place);
    }
  }
  return suggest_among(key, known, "keys");
}

}  // namespace flow

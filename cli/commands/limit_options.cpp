#include "cli/commands/limit_options.hpp"

#include "shared/base/json.hpp"
#include "shared/flow/keys.hpp"

namespace flow {

std::vector<Option> limit_options() {
  return {{"--max-concurrent", "N", "Runs in progress at once; 0 is no limit"},
          {"--max-runs", "N", "Runs started within the window; 0 is no limit"},
          {"--window", "DURATION", "The window of --max-runs (default: 1h)"},
          {"--cooldown", "DURATION", "The least time between two starts"},
          {.name = "--on-limit",
           .value = "POLICY",
           .help = "What becomes of a request that does not fit (default: refuse)",
           .choices = {kOnLimitNames.begin(), kOnLimitNames.end()}}};
}

Json limits_from_options(const Arguments& arguments) {
  Json limits = Json::object();
  if (const auto most = arguments.integer("--max-concurrent"))
    limits["max_concurrent_runs"] = *most;
  if (const auto most = arguments.integer("--max-runs")) limits["max_runs_per_window"] = *most;
  if (const auto span = arguments.duration("--window")) {
    limits["window_seconds"] = format_duration(*span);
  }
  if (const auto span = arguments.duration("--cooldown")) {
    limits["cooldown_seconds"] = format_duration(*span);
  }
  if (const auto policy = arguments.find("--on-limit")) limits["on_limit"] = *policy;
  return limits;
}

}  // namespace flow

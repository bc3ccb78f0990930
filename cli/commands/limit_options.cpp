#include "cli/commands/limit_options.hpp"

#include <thread>
#include "shared/base/json.hpp"
#include "shared/flow/keys.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {
namespace {

void wait_out_refusal(Context& context, const Error& refusal) {
  const std::vector<std::string> holders = view_of(refusal).blocking_runs;
  // Of several, any may end first.
  if (holders.size() != 1) {
    std::this_thread::sleep_for(
        std::chrono::seconds(refusal.details().value("retry_after_seconds", 1)));
    return;
  }
  context.client().call({.method = "GET",
                         .target = run_route(holders.front()),
                         .query = {{"brief", "true"}},
                         .waits_for_end = true});
}

}  // namespace

std::vector<Option> limit_options() {
  return {{"--max-concurrent", "N", "Allow this many runs at once; 0 means no limit"},
          {"--max-runs", "N", "Allow this many runs to start within --window; 0 means no limit"},
          {"--window", "DURATION", "The period that --max-runs counts (default: 1h)"},
          {"--cooldown", "DURATION", "The shortest time between two starts"},
          {.name = "--on-limit",
           .value = "POLICY",
           .help = "What to do with a request that would exceed a limit; by default it is refused",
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

RawJson start_within_limits(Context& context, const std::function<RawJson()>& start) {
  for (bool told = false;; told = true) {
    try {
      return start();
    } catch (const Error& error) {
      if (error.code() != "run_limit" || view_of(error).limit == "drain") throw;
      if (!told) context.note(std::string("Waiting. ") + error.what());
      wait_out_refusal(context, error);
    }
  }
}

}  // namespace flow

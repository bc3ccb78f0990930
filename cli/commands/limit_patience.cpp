#include "cli/commands/limit_patience.hpp"

#include <thread>

#include "shared/base/json.hpp"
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

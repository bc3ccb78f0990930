#include <fmt/format.h>

#include "cli/framework/context.hpp"
#include "shared/json.hpp"

namespace flow {
namespace {

int prune_history(Context& context, const Arguments& arguments) {
  const Duration age = duration_argument("--older-than", arguments.required("--older-than"));
  const Json pruned = context.send("POST", "/v1/prune", {{"older_than", format_duration(age)}});
  context.result(pruned,
                 fmt::format("Deleted {} run(s) and {} delivery record(s)",
                             member_text(pruned, "runs"), member_text(pruned, "deliveries")));
  return 0;
}

}  // namespace

Command prune_command() {
  return {.name = "prune",
          .summary = "Delete old runs, their logs and old deliveries",
          .details =
              "It covers the organization's runs that ended longer ago than the duration. "
              "No budget comes back, and a run whose idempotency key is still good stays.",
          .options = {{"--older-than", "DURATION", "Such as 30d; required"}},
          .examples = {{"flowctl prune --older-than 30d", "Keep a month of history"}},
          .handler = prune_history};
}

}  // namespace flow

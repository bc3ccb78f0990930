#include <fmt/format.h>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

/// Elsewhere a bare number is seconds, but whoever writes 30 here means days, and would lose them.
Duration age_to_prune(const Arguments& arguments) {
  if (!arguments.has("--older-than")) throw invalid("say how much to keep, as in --older-than 30d");
  const std::string text = arguments.text("--older-than");
  const Duration age = duration_argument("--older-than", text);
  if (age > Duration::zero() && text.find_first_of("smhd") == std::string::npos) {
    throw invalid(
        fmt::format("--older-than needs a unit: {0}d for days, or {0}s for seconds", text));
  }
  return age;
}

int prune_history(Context& context, const Arguments& arguments) {
  const Duration age = age_to_prune(arguments);
  const WithJson<PruneReply> pruned = context.send("POST", "/v1/prune",
                                                   {{"older_than", format_duration(age)},
                                                    {"all_orgs", context.covers_all_orgs()},
                                                    {"force", arguments.has("--force")}});
  context.result(pruned, fmt::format("Deleted {} run(s) and {} delivery record(s)", pruned.runs,
                                     pruned.deliveries));
  if (pruned.kept_for_keys > 0) {
    context.note(
        fmt::format("Kept {} run(s) until their idempotency keys expire", pruned.kept_for_keys));
  }
  if (pruned.kept_for_flows > 0)
    context.note(
        fmt::format("Kept {} run(s) for their flows' own keep_days; --force deletes them too",
                    pruned.kept_for_flows));
  return 0;
}

}  // namespace

Command prune_command() {
  return {
      .name = "prune",
      .summary = "Delete old runs, their logs and old deliveries",
      .details =
          "It covers every organization, unless --org or FLOW_ORG names one. Deleted runs still "
          "count against run limits. A run is kept until its idempotency key has expired.",
      .options = {{"--older-than", "DURATION",
                   "Delete what ended longer ago than this, such as 30d (required)"},
                  {"--force", "", "Also what a flow's own keep_days would keep"}},
      .without = {"--project"},
      .examples = {{"flowctl prune --older-than 30d", "Keep a month of history"}},
      .handler = prune_history};
}

}  // namespace flow

#include <fmt/format.h>

#include "cli/commands/history.hpp"
#include "cli/framework/arguments.hpp"
#include "cli/framework/command.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/table.hpp"
#include "cli/render/text.hpp"
#include "shared/protocol/limits.hpp"

namespace flow {
namespace {

/// Each request is kept as it came, for --json.
struct RawQueuePage {
  std::vector<RawJson> requests;
  std::optional<std::int64_t> next;
  FLOW_FIELDS(requests, next)
};

RawJson fetch_queue(Context& context, const Arguments& arguments) {
  const std::string route = "/v1/queue?limit=500" + flow_filter(context, arguments.find("FLOW"));
  std::vector<RawJson> requests;
  for (std::optional<std::int64_t> after = 0; after;) {
    auto page = context.get(fmt::format("{}&after={}", route, *after)).as<RawQueuePage>();
    requests.append_range(std::move(page.requests));
    after = page.next;
  }
  return to_raw_json(requests);
}

std::string what_is_awaited(const QueuedView& request) {
  const std::string until = request.allowed_at ? ", " + relative_time(request.allowed_at) : "";
  if (request.limit == "max_runs_per_window") return "the window" + until;
  if (request.limit == "cooldown_seconds") return "the cooldown" + until;
  if (request.limit == "debounce_seconds") return "the debounce" + until;
  return "a slot";
}

Table queue_table(const std::vector<QueuedView>& requests) {
  Table table({"ID", "FLOW", "PLACE", "WAITS FOR", "SINCE", "FROM"});
  for (const QueuedView& request : requests) {
    std::string from = request.trigger;
    if (!request.asked_by.empty()) from += ' ' + request.asked_by;
    table.add({request.id, request.flow + (request.key ? " (" + *request.key + ')' : ""),
               std::to_string(request.position), what_is_awaited(request),
               relative_time(request.queued_at), from + (request.attached ? " (attached)" : "")});
  }
  return table;
}

int show_queue(Context& context, const Arguments& arguments) {
  const WithJson<std::vector<QueuedView>> requests = fetch_queue(context, arguments);
  context.print_list(requests, queue_table,
                     "No request is waiting for a slot. 'flowctl pool list' shows the steps that "
                     "are waiting for a pool.");
  return 0;
}

}  // namespace

Command queue_command() {
  return {.name = "queue",
          .summary = "List the requests that a run limit is keeping waiting",
          .details =
              "The oldest comes first. A request has the id that its run will have, which 'show', "
              "'wait' and 'cancel' accept. A request without --detach leaves the line if its "
              "flowctl exits.",
          .positionals = {{"FLOW", "Show only this flow", Count::kOptional, Complete::kFlow}},
          .examples = {{"flowctl queue deploy", "See who is waiting to deploy"}},
          .handler = show_queue};
}

}  // namespace flow

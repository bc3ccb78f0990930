#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

std::string describe_receipt(const Context& context, const Json& receipt) {
  const std::vector<std::string> runs = receipt.at("run_ids");
  if (receipt.at("duplicate") == true) return "This id was accepted before, so nothing was started";
  if (!runs.empty()) return fmt::format("Started {}", fmt::join(runs, ", "));
  return fmt::format("Nothing was started. '{} deliveries' says why", context.invocation());
}

int send_event(Context& context, const Arguments& arguments) {
  Json event{{"type", arguments.text("TYPE")}, {"payload", arguments.json("--payload")}};
  if (arguments.has("--id")) event["id"] = arguments.text("--id");
  const Json receipt = context.send("POST", "/v1/workflows/events", event);
  context.result(receipt, describe_receipt(context, receipt));
  for (const Json& error : member(receipt, "errors")) {
    context.note(fmt::format("{} did not start: {}", member_text(error, "flow"),
                             member_text(error, "message")));
  }
  return 0;
}

}  // namespace

Command event_command() {
  return {.name = "event",
          .summary = "Send an event to the flows that subscribe to it",
          .details =
              "It exits 75 if a run limit refuses any subscriber. Sent again with the same "
              "--id, the event then goes to the refused ones only.",
          .positionals = {{"TYPE", "Such as order.paid"}},
          .options = {{"--payload", "JSON", "An object, or @FILE: the input of each run"},
                      {"--id", "ID", "Makes a repeat within 7 days start nothing"}},
          .examples = {{R"(flowctl event order.paid --payload '{"order": 17}' --id order-17)",
                        "Start each subscriber once"}},
          .handler = send_event};
}

}  // namespace flow

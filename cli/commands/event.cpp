#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/triggers.hpp"

namespace flow {
namespace {

std::string describe_receipt(const Context& context, const ReceiptView& receipt) {
  const std::vector<std::string>& runs = receipt.run_ids;
  if (receipt.duplicate) return "This id was accepted before, so nothing was started";
  std::vector<std::string> parts;
  parts.reserve(runs.size());
  for (const std::string& id : runs)
    parts.push_back((std::ranges::contains(receipt.queued_ids, id) ? "Queued " : "Started ") + id);
  if (!parts.empty()) return fmt::format("{}", fmt::join(parts, "\n"));
  return fmt::format("Nothing was started. '{} deliveries' says why", context.invocation());
}

int send_event(Context& context, const Arguments& arguments) {
  Json event{{"type", arguments.text("TYPE")}, {"payload", arguments.json("--payload")}};
  if (arguments.has("--id")) event["id"] = arguments.text("--id");
  const WithJson<ReceiptView> receipt = context.send("POST", "/v1/workflows/events", event);
  context.result(receipt, describe_receipt(context, receipt));
  for (const UnstartedFlow& error : receipt.errors) {
    context.note(fmt::format("{} did not start: {}", error.flow.value_or(""), error.message));
  }
  return 0;
}

}  // namespace

Command event_command() {
  return {.name = "event",
          .summary = "Send an event to the flows that subscribe to it",
          .details =
              "It exits 75 if a run limit refuses any subscriber. If you send it again with the "
              "same --id, it goes only to those that were refused.",
          .positionals = {{"TYPE", "Such as order.paid"}},
          .options = {{"--payload", "JSON", "An object, or @FILE: the input of each run"},
                      {"--id", "ID", "Ignore repeats of this id for 7 days"}},
          .examples = {{R"(flowctl event order.paid --payload '{"order": 17}' --id order-17)",
                        "Start each subscriber once"}},
          .handler = send_event};
}

}  // namespace flow

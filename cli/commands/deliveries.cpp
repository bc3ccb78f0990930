#include <fmt/format.h>

#include "cli/commands/history.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/flow_among.hpp"
#include "shared/protocol/triggers.hpp"

namespace flow {
namespace {

std::string delivery_route(const Arguments& arguments) {
  return "/v1/deliveries/" + url_escape(arguments.text("DELIVERY"));
}

RawJson fetch_deliveries(Context& context, const Arguments& arguments) {
  std::string filters;
  for (const std::string name : {"flow", "trigger", "outcome"}) {
    if (const auto value = arguments.find("--" + name)) {
      filters += fmt::format("&{}={}", name, url_escape(*value));
    }
  }
  if (arguments.has("--flow")) filters += '&' + context.whose_flow();
  return fetch_history(context, arguments, "deliveries", filters);
}

Cell delivery_outcome_cell(const DeliveryView& delivery) {
  const std::int64_t status = delivery.status;
  const Colour accepted = status == 201 ? Colour::kGreen : Colour::kDim;
  return {fmt::format("{} {}", status, delivery.outcome),
          status < 400 ? accepted : Colour::kYellow};
}

Table deliveries_table(const std::vector<DeliveryView>& deliveries) {
  Table table({"ID", "WHEN", "FLOW", "TRIGGER", "STATUS", "MESSAGE"});
  for (const DeliveryView& delivery : deliveries) {
    table.add({std::to_string(delivery.id), relative_time(delivery.created_at),
               flow_among(deliveries, delivery),
               delivery.trigger_name.value_or(delivery.trigger_id.value_or("")),
               delivery_outcome_cell(delivery), delivery.message});
  }
  return table;
}

int list_deliveries(Context& context, const Arguments& arguments) {
  const WithJson<std::vector<DeliveryView>> deliveries = fetch_deliveries(context, arguments);
  context.print_list(deliveries, deliveries_table, "No deliveries.");
  return 0;
}

int show_delivery(Context& context, const Arguments& arguments) {
  context.print_reply(context.get(delivery_route(arguments)));
  return 0;
}

int replay_one_delivery(Context& context, const Arguments& arguments) {
  const WithJson<DeliveryView> delivery =
      context.send("POST", delivery_route(arguments) + "/replay");
  context.result(delivery, printable(delivery.message));
  return 0;
}

}  // namespace

Command deliveries_command() {
  const Positional delivery{"DELIVERY", "An id from the list"};
  return {.name = "deliveries",
          .summary = "List what triggers did, and why something did not run",
          .options = {{.name = "--flow",
                       .value = "FLOW",
                       .help = "Only this flow's",
                       .complete = Complete::kFlow},
                      {"--trigger", "TRIGGER", "Only those of the trigger with this id"},
                      {.name = "--outcome",
                       .value = "OUTCOME",
                       .help = "Only those that ended so",
                       .choices = {"started", "queued", "superseded", "cancelled", "refused",
                                   "failed", "missed", "ignored", "unmatched"}},
                      history_limit_option()},
          .subcommands = {{.name = "show",
                           .summary = "Print a delivery with its payload, as JSON",
                           .positionals = {delivery},
                           .handler = show_delivery},
                          {.name = "replay",
                           .summary = "Fire a delivery's trigger again, with the same payload",
                           .details = "Run limits apply; the trigger's filters and a pause do not.",
                           .positionals = {delivery},
                           .handler = replay_one_delivery}},
          .examples = {{"flowctl deliveries --outcome refused", "What run limits turned away"},
                       {"flowctl deliveries replay 42", "Try one of them again"}},
          .handler = list_deliveries};
}

}  // namespace flow

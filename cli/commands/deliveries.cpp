#include <fmt/format.h>

#include "cli/commands/history.hpp"
#include "cli/commands/limit_options.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "shared/protocol/triggers.hpp"

namespace flow {
namespace {

std::string delivery_route(const Arguments& arguments) {
  return "/v1/deliveries/" + url_escape(arguments.text("DELIVERY"));
}

std::string delivery_filters(Context& context, const Arguments& arguments) {
  return since_filter(arguments) + option_filters(arguments, {"trigger", "outcome"}) +
         flow_filter(context, arguments.find("--flow"));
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
  const WithJson<std::vector<DeliveryView>> deliveries =
      fetch_history(context, arguments, "deliveries", delivery_filters(context, arguments));
  context.print_list(deliveries, deliveries_table, "No deliveries.");
  return 0;
}

int show_delivery(Context& context, const Arguments& arguments) {
  context.print_reply(context.get(delivery_route(arguments)));
  return 0;
}

int replay_owed_deliveries(Context& context, const Arguments& arguments,
                           const std::string& filters) {
  const WithJson<std::vector<DeliveryView>> owed =
      context.get("/v1/deliveries?owed=true" + filters).as<DeliveryPage>().deliveries;
  if (arguments.has("--dry-run") || owed.empty()) {
    context.print_list(owed, deliveries_table, "Nothing to replay.");
    return 0;
  }
  std::vector<RawJson> replays;
  int code = 0;
  for (const DeliveryView& delivery : owed) {
    const std::string label = fmt::format("Delivery {} ({}): ", delivery.id,
                                          delivery.flow.value_or(delivery.event.value_or("")));
    try {
      replays.push_back(start_within_limits(context, [&] {
        return context.send("POST", fmt::format("/v1/deliveries/{}/replay?owed=true", delivery.id));
      }));
      if (!context.json())
        context.print(printable(label + replays.back().as<DeliveryView>().message));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kRefused || error.kind() == ErrorKind::kUnavailable) throw;
      context.note(label + error.what());
      if (error.code() != "already_run") code = kExitFailed;
    }
  }
  if (context.json()) context.print_reply(to_raw_json(replays));
  return code;
}

int replay_deliveries(Context& context, const Arguments& arguments) {
  const std::string filters = delivery_filters(context, arguments);
  if (filters.empty() != arguments.has("DELIVERY"))
    throw invalid("give either a DELIVERY, or filters such as --since 1h");
  if (!filters.empty()) return replay_owed_deliveries(context, arguments, filters);
  if (arguments.has("--dry-run")) throw invalid("--dry-run goes with filters only");
  const WithJson<DeliveryView> delivery =
      context.send("POST", delivery_route(arguments) + "/replay");
  context.result(delivery, printable(delivery.message));
  return 0;
}

std::vector<Option> delivery_filter_options() {
  return {{.name = "--flow",
           .value = "FLOW",
           .help = "Show only this flow",
           .complete = Complete::kFlow},
          {"--trigger", "TRIGGER", "Show only the trigger with this id or name"},
          {.name = "--outcome",
           .value = "OUTCOME",
           .help = "Show only this outcome",
           .choices = {"started", "queued", "superseded", "cancelled", "refused", "failed",
                       "missed", "ignored", "unmatched"}},
          {"--since", "DURATION", "Show only those made within this time, such as 2h"},
          history_limit_option()};
}

}  // namespace

Command deliveries_command() {
  const Positional delivery{"DELIVERY", "An id from the list"};
  return {
      .name = "deliveries",
      .summary = "List what triggers did, and why something did not run",
      .options = delivery_filter_options(),
      .subcommands =
          {{.name = "show",
            .summary = "Print a delivery with its payload, as JSON",
            .positionals = {delivery},
            .without = {"--flow", "--trigger", "--outcome", "--since", "--limit"},
            .handler = show_delivery},
           {.name = "replay",
            .summary = "Fire deliveries' triggers again, with the same payloads",
            .details = "Run limits apply; the trigger's filters and a pause do not.\n"
                       "With filters in place of a DELIVERY, it replays those that were refused, "
                       "or have another --outcome, oldest first. It waits for run limits, "
                       "and leaves out what has had a run since, so it is safe to repeat. It exits "
                       "1 if any could not start.",
            .positionals = {{"DELIVERY", "An id from the list", Count::kOptional}},
            .options = {{"--dry-run", "", "Only list what would be replayed"}},
            .without = {"--limit"},
            .handler = replay_deliveries}},
      .examples = {{"flowctl deliveries --outcome refused", "See what run limits refused"},
                   {"flowctl deliveries replay 42", "Try one of them again"},
                   {"flowctl deliveries replay --since 2h",
                    "Start everything that was refused in the last two hours"}},
      .handler = list_deliveries};
}

}  // namespace flow

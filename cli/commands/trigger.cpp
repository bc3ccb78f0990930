#include "shared/flow/trigger.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/history.hpp"
#include "cli/commands/input_options.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "shared/base/json.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

std::string trigger_route(const Arguments& arguments) {
  return "/v1/triggers/" + url_escape(arguments.text("TRIGGER"));
}

Json match_from_flags(const std::vector<std::string>& pairs) {
  Json match = Json::object();
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      throw invalid(fmt::format("--match takes PATH=VALUE, but '{}' has no '='", pair));
    }
    match[pair.substr(0, equals)].push_back(pair.substr(equals + 1));
  }
  for (Json& values : match) {
    if (values.size() == 1) values = Json(values[0]);
  }
  return match;
}

Json trigger_from_flags(const Arguments& arguments) {
  Json trigger = Json::object();
  for (std::string key : {"name", "cron", "timezone", "catch-up", "at", "event", "webhook"}) {
    const std::optional<std::string> value = arguments.find("--" + key);
    std::ranges::replace(key, '-', '_');
    if (value) trigger[key] = *value;
  }
  if (arguments.has("--github-event")) trigger["events"] = arguments.all("--github-event");
  if (arguments.has("--match")) trigger["match"] = match_from_flags(arguments.all("--match"));
  if (const auto length = arguments.duration("--debounce"))
    trigger["debounce_seconds"] = format_duration(*length);
  if (arguments.has("--input")) trigger["input"] = arguments.json("--input");
  return trigger;
}

Option secret_stdin_option() {
  return {"--secret-stdin", "",
          "Read the hook's secret from stdin, for a sender that makes its own"};
}

Json senders_secret(const Context& context, const Arguments& arguments) {
  if (!arguments.has("--secret-stdin")) return Json::object();
  return {{"secret", require_utf8("A secret", read_secret(context, "The hook's secret"))}};
}

int report_trigger(Context& context, const WithJson<TriggerView>& trigger) {
  context.result(trigger, announce_trigger(trigger));
  for (const std::string& notice : trigger.notices.or_empty()) context.note(notice);
  return 0;
}

int add_one_trigger(Context& context, const Arguments& arguments) {
  Json body = trigger_from_flags(arguments);
  parse_trigger(body);  // So that a mistake starts no daemon.
  body["flow"] = arguments.text("FLOW");
  if (arguments.has("--secret-stdin") && !arguments.has("--webhook")) {
    throw invalid("--secret-stdin goes with --webhook only");
  }
  body.update(senders_secret(context, arguments));
  if (!context.client().is_remote()) adopt_time_zone(body, environment_text("TZ"));
  return report_trigger(context,
                        context.send("POST", "/v1/triggers?" + context.whose_flow(), body));
}

Table triggers_table(const std::vector<TriggerView>& triggers) {
  Table table({"ID", "FLOW", "NAME", "FIRES ON", "STATUS", "NEXT RUN", "LAST RUN"});
  for (const TriggerView& trigger : triggers) {
    table.add({trigger.id, flow_among(triggers, trigger), trigger.name.value_or(""),
               trigger_cause(trigger), trigger.status, relative_time(trigger.next_run_at),
               relative_time(trigger.last_run_at)});
  }
  return table;
}

int list_triggers(Context& context, const Arguments& arguments) {
  const std::string route = "/v1/triggers?" + flow_filter(context, arguments.find("--flow"));
  context.print_list(context.get(route).as<TriggerList>().triggers, triggers_table,
                     "No triggers yet. 'flowctl apply FILE' starts those of a flow's file, and "
                     "'flowctl trigger add' makes one.");
  return 0;
}

Table trigger_table(const TriggerView& trigger) {
  const auto time = [](std::optional<WallTime> when) { return when ? format_time(*when) : ""; };
  const std::vector<std::pair<const char*, std::string>> rows{
      {"id", trigger.id},
      {"name", trigger.name.value_or("")},
      {"flow", trigger.flow},
      {"project", trigger.project},
      {"status", trigger.status},
      {"cron", trigger.cron.or_empty()},
      {"timezone", trigger.timezone.or_empty()},
      {"catch_up", trigger.catch_up.or_empty()},
      {"at", trigger.at.or_empty()},
      {"event", trigger.event.or_empty()},
      {"webhook", trigger.webhook.or_empty()},
      {"path", trigger.path.or_empty()},
      {"events", trigger.events.or_empty().json},
      {"match", trigger.match.or_empty().json},
      {"debounce_seconds",
       trigger.debounce_seconds ? json_as_text(trigger.debounce_seconds->parse()) : ""},
      {"input", trigger.input.or_empty().json},
      {"declared", trigger.declared ? "true" : "false"},
      {"next_run_at", time(trigger.next_run_at)},
      {"behind_since", time(trigger.behind_since)},
      {"last_run_at", time(trigger.last_run_at)},
      {"last_run_id", trigger.last_run_id}};
  Table table;
  for (const auto& [label, value] : rows) {
    if (!value.empty()) table.add({Cell(label, Colour::kDim), value});
  }
  return table;
}

int show_trigger(Context& context, const Arguments& arguments) {
  const WithJson<TriggerView> trigger = context.get(trigger_route(arguments));
  context.print_list(trigger, trigger_table);
  return 0;
}

int pause_trigger(Context& context, const Arguments& arguments) {
  return report_trigger(context, context.send("POST", trigger_route(arguments) + "/pause"));
}

int resume_trigger(Context& context, const Arguments& arguments) {
  return report_trigger(context, context.send("POST", trigger_route(arguments) + "/resume"));
}

int rotate_trigger(Context& context, const Arguments& arguments) {
  return report_trigger(context, context.send("POST", trigger_route(arguments) + "/rotate",
                                              senders_secret(context, arguments)));
}

int remove_trigger(Context& context, const Arguments& arguments) {
  const WithJson<TriggerView> removed = context.send("DELETE", trigger_route(arguments));
  context.result(removed, "Removed trigger " + printable(removed.id));
  if (removed.declared) {
    context.note(
        "The next apply will create it again, unless you also remove it from the flow's file");
  }
  return 0;
}

Command trigger_add_command() {
  return {
      .name = "add",
      .summary = "Start a flow on a schedule, an event or a webhook",
      .details = "Give one of --cron, --at, --event and --webhook.",
      .positionals = {{"FLOW", "A stored flow", Count::kOne, Complete::kFlow}},
      .options = {{"--cron", "EXPRESSION", "On this schedule"},
                  {"--timezone", "ZONE", "The schedule's zone (default: the machine's)"},
                  {.name = "--catch-up",
                   .value = "WHICH",
                   .help = "Which scheduled times to run after they were missed",
                   .choices = {"all", "latest", "none"}},
                  {"--at", "TIME", "Once, at this RFC 3339 time"},
                  {"--event", "TYPE", "For each event of this type"},
                  {.name = "--webhook",
                   .value = "SCHEME",
                   .help = "For each POST signed in this way",
                   .choices = {"standard", "github", "sapiom"}},
                  secret_stdin_option(),
                  {.name = "--github-event",
                   .value = "NAME",
                   .help = "Only for this event of a GitHub hook",
                   .repeatable = true},
                  {.name = "--match",
                   .value = "PATH=VALUE",
                   .help = "Only where the payload has this value",
                   .repeatable = true},
                  {"--debounce", "DURATION",
                   "Wait until no message has come for this long, and run only for the last one"},
                  {"--input", "JSON", "Input for each run, which a payload cannot override"},
                  {"--name", "NAME", "A name, unique among the flow's triggers"}},
      .examples = {{"flowctl trigger add report --cron '0 9 * * mon' --timezone Europe/Riga",
                    "Every Monday at nine"},
                   {"flowctl trigger add deploy --webhook github --github-event push",
                    "On each push; prints the hook's path and secret"}},
      .handler = add_one_trigger};
}

Command command_on_trigger(std::string_view name, std::string_view summary, Handler handler,
                           std::vector<Option> options = {}) {
  return {.name = name,
          .summary = summary,
          .positionals = {{"TRIGGER", "A trigger's id, or its name where that is unique"}},
          .options = std::move(options),
          .handler = handler};
}

}  // namespace

Command trigger_command() {
  return {
      .name = "trigger",
      .summary = "Manage schedules, event subscriptions and webhooks",
      .subcommands = {
          trigger_add_command(),
          {.name = "list",
           .summary = "List the triggers",
           .options = {{.name = "--flow",
                        .value = "FLOW",
                        .help = "Show only this flow",
                        .complete = Complete::kFlow}},
           .handler = list_triggers},
          command_on_trigger("show", "Show one trigger", show_trigger),
          command_on_trigger("pause", "Stop a trigger from starting runs", pause_trigger),
          command_on_trigger("resume", "Let a paused trigger start runs again", resume_trigger),
          command_on_trigger("rotate",
                             "Give a webhook a new secret; the old one works for 24 more hours",
                             rotate_trigger, {secret_stdin_option()}),
          command_on_trigger("remove", "Delete a trigger; its deliveries stay", remove_trigger)}};
}

}  // namespace flow

#include <fmt/format.h>

#include "cli/commands/history.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

std::string drains_route(Context& context, const Arguments& arguments) {
  const std::string filter = flow_filter(context, arguments.find("FLOW"));
  if (!filter.empty()) return "/v1/drains?" + filter;
  return context.covers_all_orgs() ? "/v1/drains?all_orgs=true" : "/v1/drains";
}

std::string in_flight_text(const DrainView& drain) {
  if (drain.in_flight == 0) return "No run is in flight";
  std::string text = fmt::format("{} run(s) are still in flight:", drain.in_flight);
  for (const RunView& run : drain.runs)
    text += fmt::format("\n  {}  {}  {}", run.id, run.flow, status_words(run.status));
  return drain.in_flight > std::ssize(drain.runs) ? text + "\n  ..." : text;
}

int drain_flows(Context& context, const Arguments& arguments) {
  WithJson<DrainView> drain =
      context.send("POST", drains_route(context, arguments),
                   {{"reason", require_utf8("--reason", arguments.text("--reason"))}});
  std::string text = drain_text(drain) + '\n' + in_flight_text(drain);
  if (arguments.has("--wait") && drain.in_flight > 0) {
    context.note(text);
    drain = context.client().call(
        {.method = "GET", .target = fmt::format("/v1/drains/{}", drain.id), .waits_for_end = true});
    text = in_flight_text(drain);
  }
  context.result(drain, text);
  return 0;
}

int resume_flows(Context& context, const Arguments& arguments) {
  const WithJson<DrainList> list = context.send("DELETE", drains_route(context, arguments));
  context.result(list, list.resumed.or_empty() ? "The drain has ended" : "There was no such drain");
  for (const DrainView& drain : list.drains) context.note("Still in force: " + drain_text(drain));
  if (list.resumed.or_empty() && !context.json()) {
    context.note(fmt::format(
        "'{} deliveries replay --since DURATION' starts what triggers could not start meanwhile",
        context.invocation()));
  }
  return 0;
}

}  // namespace

Command drain_command() {
  return {.name = "drain",
          .summary = "Refuse new runs, and let those in progress end",
          .details =
              "It lasts until 'flowctl resume', also across a restart. A refused caller gets exit "
              "code 75, as from a run limit. "
              "Without FLOW it covers every organization, unless --org or FLOW_ORG names one.",
          .positionals = {{"FLOW", "Only this flow", Count::kOptional, Complete::kFlow}},
          .options = {{"--wait", "",
                       "Return once no run is in progress, counting those that wait for an answer"},
                      {"--reason", "TEXT", "A message to show to callers that are refused", 'm'}},
          .examples = {{"flowctl drain --wait -m 'Moving the database'", ""}},
          .handler = drain_flows};
}

Command resume_command() {
  return {.name = "resume",
          .summary = "End a drain",
          .details =
              "It ends the drain that was begun with the same FLOW and organization, and names any "
              "that remain.",
          .positionals = {{"FLOW", "The flow that was drained by name", Count::kOptional,
                           Complete::kFlow}},
          .examples = {{"flowctl resume && flowctl deliveries replay --since 1h",
                        "Then start what was refused"}},
          .handler = resume_flows};
}

}  // namespace flow

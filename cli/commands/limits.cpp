#include "cli/commands/limit_options.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

std::string used_of_limit(const Json& used, const Json& limit) {
  return json_as_text(used) + (limit > 0 ? " of " + json_as_text(limit) : "");
}

Cell next_fit_cell(const Json& budget) {
  if (member(budget, "allowed") == true) return {"now", Colour::kGreen};
  const Json& time = member(budget, "allowed_at");
  return {time.is_null() ? "when a slot is free" : exact_time(time), Colour::kYellow};
}

void add_budget_rows(Table& table, const Json& budget, const Json& limits) {
  table.add({"In progress",
             used_of_limit(member(budget, "in_progress"), member(limits, "max_concurrent_runs"))});
  if (!member(budget, "holders").empty()) table.add({"Held by", list_some(budget.at("holders"))});
  if (const Json& most = member(limits, "max_runs_per_window"); most > 0) {
    table.add({"In the window", used_of_limit(member(budget, "started_in_window"), most)});
  }
  table.add({"Last started", exact_time(member(budget, "last_started_at"))});
  table.add({"Next run fits", next_fit_cell(budget)});
}

Table limits_table(const Json& state) {
  const Json& limits = member(state, "run_limits");
  Table table;
  table.add({"Flow", member_text(state, "flow") + '@' + member_text(state, "version")});
  if (!member(state, "project").is_null()) table.add({"Project", member_text(state, "project")});
  table.add({"Limits", describe_limits(limits)});
  for (const Json& budget : member(state, "budgets")) {
    if (!member_text(limits, "key").empty()) {
      table.add({""});
      table.add({"Key", {member_text(budget, "key"), Colour::kBold}});
    }
    add_budget_rows(table, budget, limits);
  }
  return table;
}

int show_or_set_limits(Context& context, const Arguments& arguments) {
  const std::string route = flow_route(arguments.text("NAME")) + "/limits?" + context.whose_flow();
  const Json changes = limits_from_options(arguments);
  const bool resets = arguments.has("--reset");
  if (resets && !changes.empty()) throw invalid("--reset lifts every pin: give it by itself");
  const Json state = changes.empty() ? context.send(resets ? "DELETE" : "GET", route)
                                     : context.send("PATCH", route, changes);
  context.print_list(state, limits_table);
  const std::string pins =
      describe_pins(member(state, "pinned"), member_text(state, "flow"), context.invocation());
  if (!pins.empty() && !context.json()) context.print(printable(pins));
  return 0;
}

std::vector<Option> limits_options() {
  std::vector<Option> options = limit_options();
  options.push_back({"--reset", "", "Lift the pinned limits, so that each definition's own apply"});
  return options;
}

}  // namespace

Command limits_command() {
  return {.name = "limits",
          .summary = "Show a flow's run limits and their use, or change them",
          .details =
              "With no option it shows who holds the slots and when the next run fits. An option "
              "pins that limit: it makes a new current version, and binds every run of the flow, "
              "from any file or version, until --reset. The flow's file is not edited.",
          .positionals = {flow_positional()},
          .options = limits_options(),
          .examples = {{"flowctl limits deploy", "Why is it refused?"},
                       {"flowctl limits deploy --max-runs 20 --window 1d", "20 runs a day"}},
          .handler = show_or_set_limits};
}

}  // namespace flow

#include "cli/commands/limit_options.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

std::string used_of_limit(std::int64_t used, std::int64_t limit) {
  return std::to_string(used) + (limit > 0 ? " of " + std::to_string(limit) : "");
}

Cell next_fit_cell(const BudgetView& budget) {
  if (budget.allowed) return {"now", Colour::kGreen};
  return {budget.allowed_at ? exact_time(budget.allowed_at) : "when a slot is free",
          Colour::kYellow};
}

void add_budget_rows(Table& table, const BudgetView& budget, const RunLimitsView& limits) {
  table.add({"In progress", used_of_limit(budget.in_progress, limits.max_concurrent_runs)});
  if (!budget.holders.empty()) table.add({"Held by", list_some(budget.holders)});
  if (budget.waiting > 0 || limits.on_limit != "refuse")
    table.add({"Waiting", std::to_string(budget.waiting)});
  if (limits.max_runs_per_window > 0) {
    table.add(
        {"In the window", used_of_limit(budget.started_in_window, limits.max_runs_per_window)});
  }
  table.add({"Last started", exact_time(budget.last_started_at)});
  table.add({"Next run fits", next_fit_cell(budget)});
}

Table limits_table(const LimitsView& state) {
  Table table;
  table.add({"Flow", flow_at(state.flow, state.version)});
  if (!state.project.empty()) table.add({"Project", state.project});
  table.add({"Limits", describe_limits(state.run_limits)});
  for (const BudgetView& budget : state.budgets) {
    if (!state.run_limits.key.empty()) {
      table.add({""});
      table.add({"Key", {budget.key.value_or(""), Colour::kBold}});
    }
    add_budget_rows(table, budget, state.run_limits);
  }
  return table;
}

int show_or_set_limits(Context& context, const Arguments& arguments) {
  const std::string route = flow_route(arguments.text("NAME")) + "/limits?" + context.whose_flow();
  const Json changes = limits_from_options(arguments);
  const bool resets = arguments.has("--reset");
  if (resets && !changes.empty())
    throw invalid("--reset removes all pinned limits: give it by itself");
  const WithJson<LimitsView> state = changes.empty()
                                         ? context.send(resets ? "DELETE" : "GET", route)
                                         : context.send("PATCH", route, changes);
  context.print_list(state, limits_table);
  const std::string pins = describe_pins(state.pinned, state.flow, context.invocation());
  if (!pins.empty() && !context.json()) context.print(printable(pins));
  return 0;
}

std::vector<Option> limits_options() {
  std::vector<Option> options = limit_options();
  options.push_back(
      {"--reset", "", "Remove the pinned limits, and go back to those in the flow's file"});
  return options;
}

}  // namespace

Command limits_command() {
  return {.name = "limits",
          .summary = "Show a flow's run limits and their use, or change them",
          .details =
              "With no option, it shows which runs count against the limits and when the next one "
              "can start. An option pins that limit, so that it overrides every file and version "
              "of the flow until you use --reset. This makes a new current version, and does not "
              "edit the flow's file.",
          .positionals = {flow_positional()},
          .options = limits_options(),
          .examples = {{"flowctl limits deploy", "See why a run is refused"},
                       {"flowctl limits deploy --max-runs 20 --window 1d", "20 runs a day"}},
          .handler = show_or_set_limits};
}

}  // namespace flow

#include "shared/protocol/stats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/history.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"

namespace flow {
namespace {

/// Rounded down, so that only what never failed has 100%.
Cell success_rate_cell(const TallyView& tally) {
  if (!tally.success_rate) return "-";
  return {fmt::format("{}%", tally.succeeded * 100 / (tally.succeeded + tally.failed)),
          tally.failed == 0 ? Colour::kGreen : Colour::kYellow};
}

std::string stats_time_text(std::optional<std::int64_t> ms) {
  return ms ? format_elapsed(Duration(*ms)) : "-";
}

/// From the first interval in which any of the flows ran, so that all lines end at the present.
std::string median_trend(const StatsView& stats, const std::vector<PointView>& points) {
  const std::chrono::seconds interval(std::max<std::int64_t>(stats.interval_seconds, 1));
  WallTime first = stats.to;
  for (const FlowStatsView& flow : stats.flows) {
    if (!flow.points.empty()) first = std::min(first, flow.points.front().start);
  }
  std::vector<std::optional<std::int64_t>> medians;
  for (WallTime start = first; start <= stats.to; start += interval) {
    const auto point = std::ranges::find(points, start, &PointView::start);
    medians.push_back(point != points.end() ? point->median_ms : std::nullopt);
  }
  return sparkline(medians);
}

std::vector<Cell> tally_row(Cell name, const TallyView& tally, const std::string& trend) {
  return {std::move(name),
          std::to_string(tally.succeeded + tally.failed + tally.cancelled),
          success_rate_cell(tally),
          {std::to_string(tally.passed_on_retry),
           tally.passed_on_retry > 0 ? Colour::kYellow : Colour::kPlain},
          stats_time_text(tally.median_ms),
          stats_time_text(tally.p95_ms),
          trend};
}

Table stats_table(const StatsView& stats) {
  Table table({"FLOW / STEP", "RUNS", "SUCCESS", "ON RETRY", "MEDIAN", "P95", "TREND"});
  for (const FlowStatsView& flow : stats.flows) {
    table.add(tally_row({flow_among(stats.flows, flow), Colour::kBold}, flow,
                        median_trend(stats, flow.points)));
    for (const StepStatsView& step : flow.steps.or_empty()) {
      table.add(tally_row("  " + step.step, step, median_trend(stats, step.points)));
    }
  }
  return table;
}

int show_stats(Context& context, const Arguments& arguments) {
  const WithJson<StatsView> stats = context.get(
      "/v1/stats?" + flow_filter(context, arguments.find("FLOW")) + since_filter(arguments));
  const std::string since = format_time(stats.from);
  context.print_list(stats, stats_table, fmt::format("No run has ended since {}.", since));
  if (context.json() || stats.flows.empty()) return 0;
  context.note(fmt::format("Since {}. The trend is the median time, with a bar for each {}.", since,
                           format_duration(std::chrono::seconds(stats.interval_seconds))));
  return 0;
}

}  // namespace

Command stats_command() {
  return {
      .name = "stats",
      .summary = "Show how often flows and steps succeed, and how long they take",
      .details =
          "Durations count only successes. ON RETRY counts the successes that needed more than one "
          "attempt. The time covered is widened to whole hours, and past a week to whole days.",
      .positionals = {{"FLOW", "Only this flow", Count::kOptional, Complete::kFlow}},
      .options = {{"--since", "DURATION", "How far back to look (default: 7d)"}},
      .examples = {{"flowctl stats nightly --since 90d", "Is it getting slower?"}},
      .handler = show_stats};
}

}  // namespace flow

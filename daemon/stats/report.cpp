#include "daemon/stats/report.hpp"

#include <algorithm>

#include "daemon/engine/flows/lookup.hpp"

namespace flow {
namespace {

constexpr Duration kLongestByHours = std::chrono::days(7);
constexpr std::int64_t kMostStatsPoints = 32;

template <typename View>
View tally_view(const Tally& tally) {
  const auto in_ms = [](Duration time) { return time.count(); };
  View view;
  view.succeeded = tally.succeeded;
  view.failed = tally.failed;
  view.cancelled = tally.cancelled;
  view.passed_on_retry = tally.retried;
  if (const std::int64_t judged = tally.succeeded + tally.failed; judged > 0) {
    view.success_rate = static_cast<double>(tally.succeeded) / static_cast<double>(judged);
  }
  view.median_ms = tally.times.percentile(50).transform(in_ms);
  view.p95_ms = tally.times.percentile(95).transform(in_ms);
  return view;
}

/// A flow's runs, or one of its steps, over time.
struct TallySeries {
  Tally whole;
  std::map<WallTime, Tally> points;

  template <typename View>
  [[nodiscard]] View view() const {
    auto shown = tally_view<View>(whole);
    for (const auto& [start, tally] : points) {
      shown.points.emplace_back(tally_view<PointView>(tally)).start = start;
    }
    return shown;
  }
};

/// The time that a report covers.
struct StatsWindow {
  explicit StatsWindow(const StatsQuery& query)
      : span(query.since <= kLongestByHours ? kHourSpan : kDaySpan),
        from(std::max(query.now - query.since, WallTime{})) {
    from -= from.time_since_epoch() % span;
    interval = span * ((query.now - from) / span / kMostStatsPoints + 1);
  }

  Duration span;
  WallTime from;
  Duration interval{};
};

/// By step, with the flow's own under no name.
std::map<std::string, TallySeries> series_of(Database& db, const StatsQuery& query,
                                             const StatsWindow& window, FlowKey flow,
                                             const Summaries& newest) {
  std::map<std::string, TallySeries> series;
  const auto add = [&](const Summaries::value_type& summary) {
    const auto& [key, tally] = summary;
    if (!key.step.empty() && !query.with_steps) return;
    series[key.step].whole.add(tally);
    series[key.step].points[key.start - (key.start - window.from) % window.interval].add(tally);
  };
  const SummaryKey first{query.org, flow, window.span, window.from};
  std::ranges::for_each(store::summaries_from(db, first), add);
  std::for_each(newest.lower_bound(first),
                newest.lower_bound({query.org, flow, window.span, WallTime::max()}), add);
  return series;
}

/// In the order of the flow's file.
std::vector<StepStatsView> step_stats(const std::map<std::string, TallySeries>& series) {
  std::multimap<std::int64_t, StepStatsView> by_place;
  for (const auto& [name, step] : series) {
    if (name.empty()) continue;
    StepStatsView& view = by_place.emplace(step.whole.node, step.view<StepStatsView>())->second;
    view.step = name;
    view.kind = step.whole.kind;
  }
  std::vector<StepStatsView> steps;
  steps.reserve(by_place.size());
  for (auto& [place, view] : by_place) steps.push_back(std::move(view));
  return steps;
}

}  // namespace

StatsView report_stats(Database& db, const StatsQuery& query, const Summaries& newest) {
  const StatsWindow window(query);
  StatsView stats{.from = window.from,
                  .to = query.now,
                  .interval_seconds = window.interval / std::chrono::seconds(1)};
  for (const FlowRecord& flow : query.flows) {
    const auto series = series_of(db, query, window, flow.key, newest);
    if (!series.contains("")) continue;
    FlowStatsView& view = stats.flows.emplace_back(series.at("").view<FlowStatsView>());
    view.flow = flow_name_for(flow, query.org);
    view.project = flow.project;
    if (query.with_steps) view.steps = step_stats(series);
  }
  return stats;
}

}  // namespace flow

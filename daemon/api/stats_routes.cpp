#include <functional>

#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/stats/report.hpp"
#include "daemon/stats/summarizer.hpp"
#include "daemon/store/readers.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr Duration kUsualStatsTime = std::chrono::days(7);

StatsQuery requested_stats(Database& db, const Request& request) {
  StatsQuery query{.org = request.org,
                   .now = wall_now(),
                   .since = request.query_duration("since").value_or(kUsualStatsTime),
                   .with_steps = !request.query_flag("brief")};
  const std::optional<FlowRecord> flow = queried_flow(db, request);
  query.flows = flow ? std::vector{*flow} : flows_open_to(db, request.org);
  return query;
}

Response get_stats(Services& services, Summarizer& summarizer, const Request& request) {
  while (true) {
    const auto stats = services.readers.read([&](Database& db) -> std::optional<StatsView> {
      const StatsQuery query = requested_stats(db, request);
      const RunsToSum newest = store::next_runs_to_sum(db);
      if (newest.more) return std::nullopt;
      return report_stats(db, query, newest.summaries);
    });
    if (stats) return Response::json(*stats);
    summarizer.catch_up();
  }
}

}  // namespace

void add_stats_routes(Router& router, Services& services, Summarizer& summarizer) {
  router.add("GET", "/v1/stats", Access::kRead, services.bind(get_stats, std::ref(summarizer)));
}

}  // namespace flow

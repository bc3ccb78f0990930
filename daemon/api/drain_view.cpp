#include "daemon/api/drain_view.hpp"

#include "daemon/api/run_view.hpp"
#include "daemon/engine/workers.hpp"
#include "daemon/store/flows.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"

namespace flow {

DrainedRuns visible_drained_runs(Database& db, const Request& request, const DrainRecord& drain) {
  RunKey own{};  // A flow that drains for its own maintenance must not wait for itself.
  if (const auto attempt = find_calling_attempt(db, request.local_attempt()))
    own = store::get_step(db, attempt->step).root;
  return store::drained_runs(db, drain, request.admin ? std::nullopt : std::optional(request.org),
                             own);
}

DrainView drain_view(Database& db, const Request& request, const DrainRecord& drain) {
  const DrainedRuns runs = visible_drained_runs(db, request, drain);
  DrainView view{number_of(drain.key),
                 drain.org,
                 drain.flow_name,
                 is_set(drain.flow) ? store::get_flow(db, drain.flow).project : "",
                 drain.since,
                 drain.reason,
                 runs.count};
  for (const RunKey run : runs.oldest) view.runs.push_back(run_summary(store::get_run(db, run)));
  return view;
}

std::vector<DrainView> drain_views(Database& db, const Request& request) {
  std::vector<DrainView> views;
  for (const DrainRecord& drain : store::drains_of(db, request.org))
    views.push_back(drain_view(db, request, drain));
  return views;
}

}  // namespace flow

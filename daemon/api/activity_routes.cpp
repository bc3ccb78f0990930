#include <fmt/format.h>

#include <functional>

#include "daemon/api/drain_view.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/executors/live_use.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/store/waiters.hpp"
#include "shared/protocol/activity.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostWorkListed = 1000;

struct WaitReason {
  std::string kind;
  std::string text;
};

WaitReason reason_of_wait(Services& services, Database& db, const RunRecord& run,
                          const StepRecord& step) {
  const auto wait = RawJson{step.waiting}.as<WaitView>();
  switch (step.phase) {
    case Phase::kQueued:
      return {"worker", "waits for a free worker"};
    case Phase::kAwaitingPlace: {
      const FlowPtr flow = services.engine.catalog().load(db, run.version);
      return {"pool", "waits for a place in the pool " +
                          inherited(*flow->all_steps.at(step.node), &Step::pool, std::string())};
    }
    case Phase::kBackoff:
      return {"retry", fmt::format("waits for attempt {} of {}: {}", step.attempts_used + 1,
                                   step.max_attempts, step.error.message)};
    case Phase::kSleeping:
      return {"sleep", "sleeps"};
    case Phase::kApproval:
      return {"approval",
              "waits for approval" + (wait.message.or_empty().empty() ? "" : ": " + *wait.message)};
    case Phase::kPaused:
      return {"signal", "waits for the signal " + wait.signal.or_empty()};
    default:
      return {"sandbox", "waits for the last sandbox's processes to end"};
  }
}

void add_open_step(Services& services, Database& db, const StepRecord& step, ActivityView& activity,
                   std::vector<AttemptId>& attempts) {
  const RunRecord run = store::get_run(db, step.run);
  WorkView work{run.id.text, run.flow_name, run.project, step.name,
                step.started_at.value_or(run.created_at)};
  const AttemptRecord attempt =
      is_set(step.attempt) ? store::get_attempt(db, step.attempt) : AttemptRecord{};
  if (step.phase == Phase::kRunning) {
    work.since = attempt.started_at;
    activity.attempts.push_back({work, attempt.number, attempt_view(attempt).job});
    attempts.push_back(attempt.id());
    return;
  }
  work.since = attempt.finished_at.value_or(work.since);
  auto [kind, text] = reason_of_wait(services, db, run, step);
  activity.waits.push_back({work, std::move(kind), std::move(text), step.due_at});
}

void add_slot_waiters(Database& db, const std::string& org, ActivityView& activity) {
  for (const WaiterRecord& waiter :
       store::list_waiters(db, org, std::nullopt, {}, kMostWorkListed + 1)) {
    activity.more = activity.more || activity.waits.size() >= kMostWorkListed;
    if (activity.waits.size() >= kMostWorkListed) return;
    const RunRecord request = store::get_run(db, waiter.request);
    const WaiterRecord first = store::first_waiter(db, waiter.line).value();
    activity.waits.push_back(
        {{request.id.text, request.flow_name, request.project, "", request.created_at},
         "slot",
         fmt::format("waits for a slot ({})", first.limit),
         first.allowed_at});
  }
}

Response get_activity(Services& services, const Request& request) {
  ActivityView activity;
  std::vector<AttemptId> attempts;
  services.readers.read([&](Database& db) {
    std::vector<StepKey> steps = store::steps_at_work(db, request.org, kMostWorkListed + 1);
    activity.more = steps.size() > kMostWorkListed;
    if (activity.more) steps.pop_back();
    for (const StepKey step : steps)
      add_open_step(services, db, store::get_step(db, step), activity, attempts);
    add_slot_waiters(db, request.org, activity);
    activity.drains = drain_views(db, request);
  });
  const Spool spool(services.engine.home());
  for (std::size_t place = 0; place < attempts.size(); ++place) {
    const std::optional<LiveUse> use = live_use_of(spool, attempts[place]);
    if (!use) continue;
    LiveAttemptView& view = activity.attempts[place];
    view.pid = use->pid;
    view.cpu_ms = use->used.cpu.count();
    view.memory_bytes = use->used.memory_bytes;
  }
  return Response::text(to_raw_json(activity).json, "application/json");
}

}  // namespace

void add_activity_routes(Router& router, Services& services) {
  router.add("GET", "/v1/ps", Access::kRead, services.bind(get_activity));
}

}  // namespace flow

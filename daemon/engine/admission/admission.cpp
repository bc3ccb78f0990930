#include "daemon/engine/admission/admission.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/engine/admission/attendance.hpp"
#include "daemon/engine/admission/drain.hpp"
#include "daemon/engine/admission/endless_waits.hpp"
#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/records.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxBlockingRunsNamed = 100;

/// One limit that a run does not fit.
struct Breach {
  const char* limit;
  std::string message;
  std::optional<Instant> until;
};

std::optional<Breach> check_concurrency(const RunLimits& limits, const Usage& usage) {
  if (limits.max_concurrent_runs == 0 || usage.in_progress < limits.max_concurrent_runs)
    return std::nullopt;
  return Breach{"max_concurrent_runs",
                fmt::format("This flow allows {} concurrent run(s) and {} are already in progress",
                            limits.max_concurrent_runs, usage.in_progress)};
}

/// When the run began that is `count` back from the next, if there is one.
std::optional<Instant> earlier_start(Database& db, const Budgets& budgets, std::int64_t count,
                                     Instant not_before) {
  if (budgets.used.size() == 1) {
    const BudgetKey budget = budgets.used.front().limited();
    return store::admitted_at(
        db, budget, store::last_admission(db, budget).value_or(Admission{}).number - count + 1);
  }
  std::vector<Instant> starts;
  for (const Budget& budget : budgets.used) {
    std::ranges::copy(store::admissions_after(db, budget.limited(), not_before, count),
                      std::back_inserter(starts));
  }
  if (std::ssize(starts) < count) return std::nullopt;
  std::ranges::sort(starts, std::greater());
  return starts[static_cast<std::size_t>(count - 1)];
}

std::optional<Breach> check_window(Transaction& tx, const RunLimits& limits,
                                   const Budgets& budgets) {
  if (limits.max_runs_per_window == 0) return std::nullopt;
  const Instant opened = tx.now.instant - limits.window;
  const auto oldest_counted = earlier_start(tx.db, budgets, limits.max_runs_per_window, opened);
  if (!oldest_counted || *oldest_counted <= opened) return std::nullopt;
  return Breach{"max_runs_per_window",
                fmt::format("This flow allows {} run(s) per {} seconds and {} have already started",
                            limits.max_runs_per_window, format_seconds(limits.window),
                            admissions_in_window(tx, limits, budgets)),
                *oldest_counted + limits.window};
}

std::optional<Breach> check_cooldown(Transaction& tx, const RunLimits& limits, const Usage& usage) {
  if (!usage.last_start) return std::nullopt;
  const Duration elapsed = std::max(tx.now.instant - *usage.last_start, Duration::zero());
  if (elapsed >= limits.cooldown) return std::nullopt;
  return Breach{"cooldown_seconds",
                fmt::format("This flow requires {} seconds between runs and the last one started "
                            "{} seconds ago",
                            format_seconds(limits.cooldown), elapsed / std::chrono::seconds(1)),
                *usage.last_start + limits.cooldown};
}

Breach waiting_line_breach() {
  return {"waiting_line", "Callers that came earlier are waiting for this flow"};
}

/// After a restart the line may hold callers that have died. One who waits loses only a moment
/// behind them, but nobody is refused for their sake.
bool anyone_in_line(Transaction& tx, const WaitingLine& line, bool would_wait) {
  const auto counts = [&](const WaiterRecord& waiter) {
    return would_wait || !waiter.attached || tx.state.attendance.is_attended(waiter.id);
  };
  const auto first = store::first_waiter(tx.db, line);
  return first && (counts(*first) || std::ranges::any_of(store::waiters_in(tx.db, line), counts));
}

bool binds(const RunLimits& limits, const Budgets& budgets) {
  return limits.any() && (limits.key.empty() || budgets.line.split);
}

Refusal refusal_for(Transaction& tx, const Breach& breach, const Budgets& budgets) {
  return {.limit = breach.limit,
          .message = "Run limit reached: " + breach.message,
          .blocking_runs = breach.until ? std::vector<RunId>() : slot_holders(tx.db, budgets),
          .budgets = budgets};
}

std::optional<Refusal> first_breach(Transaction& tx, const RunLimits& limits,
                                    const Budgets& budgets, bool behind_others) {
  const Usage usage = usage_of(tx.db, budgets);
  std::optional<Refusal> refusal;
  for (const auto& breach : {check_concurrency(limits, usage), check_window(tx, limits, budgets),
                             check_cooldown(tx, limits, usage),
                             behind_others ? std::optional(waiting_line_breach()) : std::nullopt}) {
    if (!breach) continue;
    if (!refusal) refusal = refusal_for(tx, *breach, budgets);
    refusal->allowed_at = std::max(refusal->allowed_at, breach->until);
  }
  return refusal;
}

std::optional<Refusal> check_drain(Transaction& tx, const Budgets& budgets) {
  const auto drain = store::drain_covering(tx.db, budgets.line.org, budgets.line.flow);
  if (!drain) return std::nullopt;
  return Refusal{.limit = kDrainLimit, .message = describe_drain(*drain), .budgets = budgets};
}

/// A drain lets a run in flight end, which it could not if what its step waits for were refused.
bool is_part_of_drained_run(Transaction& tx, const AdmissionRequest& request) {
  if (!request.attached || !is_set(request.calling_step)) return false;
  const RunRecord& caller = tx.root_of(tx.run(tx.step(request.calling_step).run));
  return store::drain_covering(tx.db, caller.org, caller.flow).has_value();
}

std::int64_t admissions_since(Database& db, BudgetKey budget, Instant time, std::int64_t likely) {
  const std::int64_t last = store::last_admission(db, budget).value_or(Admission{}).number;
  const auto counted = [&](std::int64_t count) {
    const auto at = store::admitted_at(db, budget, last - count + 1);
    return at && *at > time;
  };
  std::int64_t low = counted(likely) ? likely : 0;
  std::int64_t high = counted(low + 1) ? last : low;
  while (low < high) {
    const std::int64_t middle = low + (high - low + 1) / 2;
    counted(middle) ? low = middle : high = middle - 1;
  }
  return low;
}

/// Where it is not known that two files are one flow, the refusal must say which one is in the way.
std::string other_file_in_the_way(Transaction& tx, const AdmissionRequest& request,
                                  const Refusal& refusal) {
  const FlowRecord& flow = request.target.flow;
  if (is_exec_flow(flow.name)) return "";
  std::vector<FlowRecord> flows = store::namesakes(tx.db, flow);
  if (flow.project.empty()) flows.push_back(flow);
  if (flows.empty()) return "";
  std::vector<RunRecord> runs;
  runs.reserve(refusal.blocking_runs.size() + flows.size());
  for (const RunId& holder : refusal.blocking_runs)
    runs.push_back(store::find_run(tx.db, holder).value());
  for (const FlowRecord& each : flows) {
    std::ranges::move(store::list_runs(tx.db, {.org = request.org, .flow = each.key, .limit = 1}),
                      std::back_inserter(runs));
  }
  const std::string own = Source::decode(request.target.source).path;
  const auto other = std::ranges::find_if(
      runs, [&](const RunRecord& run) { return !run.file.empty() && run.file != own; });
  if (other == runs.end()) return "";
  return fmt::format(
      ". It shares its limits with {}, which has the same name, and one of them is in no known "
      "project. If they are different flows, give each a `project`",
      other->file);
}

/// The oldest runs that must end for one more to fit, less those that are ending already.
std::vector<RunKey> runs_in_the_way(Transaction& tx, const AdmissionRequest& request,
                                    const Refusal& reason) {
  // While a window or cooldown holds it back too, cancelling would only leave the slot empty.
  if (reason.allowed_at || request.limits.max_concurrent_runs == 0) return {};
  std::vector<RunKey> staying;
  for (const Budget& budget : reason.budgets.used)
    staying.append_range(store::lasting_slot_holders(tx.db, budget));
  const std::int64_t excess = std::ssize(staying) - request.limits.max_concurrent_runs + 1;
  const std::set<RunKey> own = runs_waiting_for(tx.db, request.calling_step);
  std::erase_if(staying, [&](RunKey run) { return own.contains(run); });
  std::ranges::sort(staying);
  staying.resize(
      static_cast<std::size_t>(std::clamp<std::int64_t>(excess, 0, std::ssize(staying))));
  return staying;
}

bool may_wait(const AdmissionRequest& request) {
  if (request.first_in_line || request.patience == Patience::kWaits) return true;
  return request.patience == Patience::kByPolicy && request.limits.on_limit != OnLimit::kRefuse;
}

AdmissionDecision queue_unless_full(Transaction& tx, const AdmissionRequest& request,
                                    Refusal reason) {
  if (request.attached || request.first_in_line ||
      store::count_stored_waiters(tx.db, reason.budgets.line) < kMostStoredRequests) {
    return Wait{std::move(reason)};
  }
  reason.limit = "queue_full";
  reason.message += fmt::format(", and its queue is full, with {} requests", kMostStoredRequests);
  return Refuse{std::move(reason)};
}

AdmissionDecision follow_policy(Transaction& tx, const AdmissionRequest& request, Refusal reason) {
  reason.message += other_file_in_the_way(tx, request, reason);
  if (!may_wait(request)) return Refuse{std::move(reason)};
  if (slot_wait_is_endless(tx, reason.budgets, request.limits.max_concurrent_runs,
                           request.calling_step)) {
    reason.message +=
        ". The run that this step belongs to holds the slot, or the holder waits for it, so "
        "waiting would never end: use a `flow` step, or raise the limit";
    return Refuse{std::move(reason)};
  }
  const OnLimit policy = request.limits.on_limit;
  if (policy == OnLimit::kRefuse || policy == OnLimit::kQueue)
    return queue_unless_full(tx, request, std::move(reason));
  Supersede decision{std::move(reason)};
  if (!request.first_in_line)
    decision.replaced = store::waiters_in(tx.db, decision.reason.budgets.line);
  if (policy == OnLimit::kCancelOlder)
    decision.in_the_way = runs_in_the_way(tx, request, decision.reason);
  return decision;
}

Refusal debouncing(WaitingLine line, Instant until) {
  return {.limit = "debounce_seconds",
          .message = "It is waiting for its trigger's debounce time to pass",
          .allowed_at = until,
          .budgets = {std::move(line)}};
}

Supersede debounce(Transaction& tx, const AdmissionRequest& request) {
  const Debounce& asked = request.debounce.value();
  const WaitingLine line{request.target.flow.key, request.org, request.split, asked.trigger_id};
  return {debouncing(line, tx.now.instant + asked.length), store::waiters_in(tx.db, line)};
}

BudgetKey spend(Transaction& tx, BudgetKey budget, const AdmissionRequest& request,
                const std::optional<std::string>& split) {
  if (!is_set(budget))
    budget = store::insert_budget(tx.db, request.target.flow.key, request.org, split);
  const Admission last = store::last_admission(tx.db, budget).value_or(Admission{});
  store::insert_admission(tx.db, budget, {last.number + 1, std::max(tx.now.instant, last.at)});
  return budget;
}

Budget find_budget(Database& db, FlowKey flow, const std::string& org,
                   const std::optional<std::string>& split) {
  Budget budget{store::find_budget(db, flow, org, std::nullopt).value_or(BudgetKey{})};
  if (split) budget.split = store::find_budget(db, flow, org, split).value_or(BudgetKey{});
  return budget;
}

Json refusal_details(const Refusal& refusal, Moment now) {
  // Nobody knows when a slot comes free, so that alone asks for the shortest wait.
  const auto wait = std::chrono::ceil<std::chrono::seconds>(
      refusal.allowed_at ? *refusal.allowed_at - now.instant : Duration(1));
  Json details{{"limit", refusal.limit},
               {"retry_after_seconds", wait.count()},
               {"blocking_runs", Json::array()}};
  for (const RunId& holder : refusal.blocking_runs) details["blocking_runs"].push_back(holder.text);
  if (refusal.allowed_at) details["allowed_at"] = format_time(now.wall_at(*refusal.allowed_at));
  return details;
}

}  // namespace

Budgets find_budgets(Database& db, const FlowRecord& flow, const std::string& org,
                     const std::optional<std::string>& split) {
  Budgets budgets{{flow.key, org, split}, find_budget(db, flow.key, org, split)};
  const auto add_if_used = [&](const Budget& budget) {
    if (is_set(split ? budget.split : budget.whole)) budgets.used.push_back(budget);
  };
  add_if_used(budgets.own);
  for (const FlowRecord& other : store::namesakes(db, flow))
    add_if_used(find_budget(db, other.key, org, split));
  return budgets;
}

Usage usage_of(Database& db, const Budgets& budgets) {
  Usage usage;
  for (const Budget& budget : budgets.used) {
    usage.in_progress += store::count_slot_holders(db, budget);
    if (const auto last = store::last_admission(db, budget.limited())) {
      usage.last_start = std::max(usage.last_start, std::optional(last->at));
    }
  }
  return usage;
}

std::int64_t admissions_in_window(Transaction& tx, const RunLimits& limits,
                                  const Budgets& budgets) {
  std::int64_t count = 0;
  for (const Budget& budget : budgets.used) {
    // The limit is the answer for nearly every refusal, so the search starts there.
    count += admissions_since(tx.db, budget.limited(), tx.now.instant - limits.window,
                              limits.max_runs_per_window);
  }
  return count;
}

std::vector<RunId> slot_holders(Database& db, const Budgets& budgets) {
  std::vector<RunId> holders;
  for (const Budget& budget : budgets.used) {
    std::ranges::move(store::slot_holders(db, budget, kMaxBlockingRunsNamed - holders.size()),
                      std::back_inserter(holders));
  }
  return holders;
}

std::optional<Refusal> check_limits(Transaction& tx, const RunLimits& limits,
                                    const Budgets& budgets) {
  if (auto drained = check_drain(tx, budgets)) return drained;
  if (!binds(limits, budgets)) return std::nullopt;
  return first_breach(tx, limits, budgets, anyone_in_line(tx, budgets.line, false));
}

Refusal reason_to_wait(Transaction& tx, const WaiterRecord& waiter) {
  const WaitingLine& line = waiter.line;
  if (!line.debounced_by.empty()) return debouncing(line, waiter.not_before);
  const FlowRecord flow = store::get_flow(tx.db, line.flow);
  const Budgets budgets = find_budgets(tx.db, flow, line.org, line.split);
  if (auto drained = check_drain(tx, budgets)) return std::move(*drained);
  return first_breach(tx, limits_for_waiter(tx, flow, waiter), budgets, true).value();
}

Error refusal_error(const Refusal& refusal, Moment now) {
  return {ErrorKind::kRefused, kRunLimitCode, refusal.message, refusal_details(refusal, now)};
}

AdmissionDecision admit(Transaction& tx, const AdmissionRequest& request) {
  const Budgets budgets = find_budgets(tx.db, request.target.flow, request.org, request.split);
  std::optional<Refusal> drained = check_drain(tx, budgets);
  if (drained && !is_part_of_drained_run(tx, request)) {
    // No policy applies: a drain is no reason to supersede or cancel anything.
    if (!request.first_in_line && request.patience != Patience::kWaits)
      return Refuse{std::move(*drained)};
    return queue_unless_full(tx, request, std::move(*drained));
  }
  if (request.debounce) return debounce(tx, request);
  if (binds(request.limits, budgets)) {
    // Those whom a drain holds in line are not going to move.
    const bool behind_others =
        !drained && !request.first_in_line && anyone_in_line(tx, budgets.line, may_wait(request));
    if (auto reason = first_breach(tx, request.limits, budgets, behind_others))
      return follow_policy(tx, request, std::move(*reason));
  }
  Budget spent{spend(tx, budgets.own.whole, request, std::nullopt)};
  if (request.split) spent.split = spend(tx, budgets.own.split, request, request.split);
  return Admit{spent};
}

}  // namespace flow

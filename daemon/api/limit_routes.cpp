// A flow's run limits: how much of them is used, and pinning them.

#include <algorithm>

#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/base/instant.hpp"
#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/flows/storing.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/budgets.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/errors.hpp"
#include "shared/flow/loader.hpp"
#include "shared/protocol/flows.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxBudgetsShown = 100;

/// When the oldest start that the window counts will leave it.
std::optional<Instant> next_window_slide(Transaction& tx, const RunLimits& limits,
                                         const Budgets& budgets) {
  std::optional<Instant> next;
  for (const Budget& budget : budgets.used) {
    const std::int64_t count = admissions_in_window(tx, limits, {budgets.line, budget, {budget}});
    const Admission last = store::last_admission(tx.db, budget.limited()).value_or(Admission{});
    const auto oldest = store::admitted_at(tx.db, budget.limited(), last.number - count + 1);
    if (oldest) next = std::min(next.value_or(Instant::max()), *oldest + limits.window);
  }
  return next;
}

BudgetView budget_view(Transaction& tx, const RunLimits& limits, const Budgets& budgets) {
  const auto refusal = check_limits(tx, limits, budgets);
  const Usage usage = usage_of(tx.db, budgets);
  const auto on_wall = [&](Instant time) { return tx.now.wall_at(time); };
  BudgetView view{.key = budgets.line.split,
                  .in_progress = usage.in_progress,
                  .waiting = store::count_waiters(tx.db, budgets.line),
                  .started_in_window = admissions_in_window(tx, limits, budgets),
                  .window_slides_at = next_window_slide(tx, limits, budgets).transform(on_wall),
                  .last_started_at = usage.last_start.transform(on_wall),
                  .allowed = !refusal};
  for (const RunId& run : slot_holders(tx.db, budgets)) view.holders.push_back(run.text);
  if (refusal) {
    view.allowed_at = refusal->allowed_at.transform(on_wall);
    view.refusal = refusal->message;
  }
  return view;
}

/// A version's limits and how much of them `org` has used. It asks admission itself, so it cannot
/// disagree with it.
Json limits_json(Transaction& tx, const std::string& org, const Target& target) {
  const RunLimits limits = limits_in_force(tx, target.flow, target.version.key);
  std::vector<std::optional<std::string>> splits;
  if (!limits.key.empty()) {
    std::ranges::copy(store::budget_splits(tx.db, target.flow.key, org, kMaxBudgetsShown),
                      std::back_inserter(splits));
  }
  if (splits.empty()) splits.emplace_back();
  std::vector<BudgetView> budgets;
  budgets.reserve(splits.size());
  for (const auto& split : splits) {
    budgets.push_back(budget_view(tx, limits, find_budgets(tx.db, target.flow, org, split)));
  }
  return LimitsView{budgets.front(),
                    flow_name_for(target.flow, org),
                    target.flow.project,
                    target.version.number,
                    RawJson::of(pinned_limits_of(tx.db, target.flow)),
                    RawJson::of(run_limits_json(limits)),
                    budgets};
}

struct ReadLimits {
  const Request& request;
  FlowName name;

  Json operator()(Transaction& tx) const {
    return limits_json(tx, request.org, find_target(tx.db, find_flow(tx.db, name)));
  }
};

/// On the engine's thread, as only it knows the time that limits go by. It writes nothing.
Response show_limits(Services& services, const Request& request) {
  const FlowName name = flow_in_path(request);
  return Response::json(services.engine.submit(ReadLimits{request, name}));
}

/// Each limit is checked by itself, so that a form can show each problem at its field.
/// Gives them as they would be pinned.
Json check_each_limit(const Json& limits) {
  Json checked = Json::object();
  Json fields = Json::object();
  std::string first;
  for (const auto& [key, value] : limits.items()) {
    try {
      // A key is checked against the flow's own inputs, when it is stored.
      if (key == "key") continue;
      Json alone{{"max_concurrent_runs", 1}};  // A policy needs a limit.
      alone[key] = value;
      const FlowPtr flow =
          load_stored_flow(dump_json({{"steps", {{{"run", "true"}}}}, {"run_limits", alone}}));
      checked[key] = run_limits_json(flow->run_limits).at(key);
    } catch (const Error& error) {
      fields[key] = error.details().at("problems").at(0).at("message");
      if (first.empty()) first = fields[key];
    }
  }
  if (!fields.empty())
    throw Error(ErrorKind::kInvalid, kInvalidDefinition, first, {{"fields", fields}});
  return checked;
}

struct PinLimits {
  const Request& request;
  FlowName name;
  const Json& body;
  const Json& checked;

  Json operator()(Transaction& tx) const {
    const FlowRecord flow = find_flow(tx.db, name);
    const RunLimits wanted = with_pinned(limits_in_force(tx, flow, flow.stated_version), checked);
    try {
      return limits_json(tx, request.org, pin_limits(tx, flow, body));
    } catch (const Error& error) {
      if (error.code() != kInvalidDefinition) throw;
      // Each value is good by itself, which leaves a key that fits no input, a count with no
      // window, or a policy with no limit.
      const char* field = member_text(body, "key").empty() ? "window_seconds" : "key";
      const bool policy_is_idle =
          body.contains("on_limit") && wanted.on_limit != OnLimit::kRefuse && !wanted.any();
      if (policy_is_idle) field = "on_limit";
      const Json& problems = error.details().at("problems");  // In the order of their keys.
      const std::string problem =
          (policy_is_idle ? problems.back() : problems.front()).at("message");
      throw Error(ErrorKind::kInvalid, kInvalidDefinition, problem,
                  {{"fields", {{field, problem}}}});
    }
  }
};

Response set_limits(Services& services, const Request& request) {
  const Json body = request.json_with({"max_concurrent_runs", "max_runs_per_window",
                                       "window_seconds", "cooldown_seconds", "key", "on_limit"});
  const Json checked = check_each_limit(body);
  const FlowName name = flow_in_path(request);
  return Response::json(write_once(services, request, PinLimits{request, name, body, checked}));
}

struct ResetLimits {
  const Request& request;
  FlowName name;

  Json operator()(Transaction& tx) const {
    return limits_json(tx, request.org, reset_limits(tx, find_flow(tx.db, name)));
  }
};

Response unpin_limits(Services& services, const Request& request) {
  const FlowName name = flow_in_path(request);
  return Response::json(write_once(services, request, ResetLimits{request, name}));
}

}  // namespace

void add_limit_routes(Router& router, Services& services) {
  router.add("GET", "/v1/flows/{flow}/limits", Access::kRead, services.bind(show_limits));
  router.add("PATCH", "/v1/flows/{flow}/limits", Access::kAdmin, services.bind(set_limits));
  router.add("DELETE", "/v1/flows/{flow}/limits", Access::kAdmin, services.bind(unpin_limits));
}

}  // namespace flow

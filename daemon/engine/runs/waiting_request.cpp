#include "daemon/engine/runs/waiting_request.hpp"

#include <fmt/format.h>

#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/admission/pools.hpp"
#include "daemon/engine/runs/dotenv.hpp"
#include "daemon/engine/runs/run_draft.hpp"
#include "daemon/engine/runs/run_options.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/idempotency.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

Target target_of_waiter(Database& db, const WaiterRecord& waiter, const RunRecord& request) {
  FlowRecord flow = store::get_flow(db, waiter.line.flow);
  if (!waiter.follows_current) {
    return {std::move(flow), store::get_version(db, request.version),
            store::get_small_run_data(db, request.key).source};
  }
  if (flow.deleted) throw not_found(fmt::format("The flow '{}' has been deleted", flow.name));
  return find_target(db, flow);
}

std::optional<Predecessor> predecessor_of(Database& db, const RunRecord& request,
                                          const WaiterRecord& waiter) {
  if (!request.retry_of) return std::nullopt;
  if (auto earlier = store::find_run(db, *request.retry_of))
    return Predecessor{std::move(*earlier), waiter.retry_from};
  throw not_found(
      fmt::format("Run {}, which this was to retry, has been pruned", request.retry_of->text));
}

}  // namespace

WaitingRequest::WaitingRequest(Transaction& tx, const WaiterRecord& waiter)
    : tx_(tx),
      waiter_(waiter),
      record_(store::get_run(tx.db, waiter.request)),
      target_(target_of_waiter(tx.db, waiter, record_)) {}

JsonText WaitingRequest::input_as_given(const JsonText& resolved) const {
  JsonText::Members input = resolved.members();
  for (const Json& name : Json::parse(waiter_.defaulted_inputs)) input.erase(name);
  return JsonText::object(input);
}

RunContext& WaitingRequest::context() {
  if (context_) return *context_;
  RunContext stored = RunContext::load(tx_.db, tx_.vault, tx_.state.values, record_.key);
  stored.source = Source::decode(target_.source);
  if (record_.started_in == "" && waiter_.follows_current)
    stored.caller = baseline_of(tx_, target_.flow);
  apply_dotenv(tx_, target_, stored.source, stored.caller);
  if (has_other_version()) {
    fit_options(tx_, target_, stored.options);
    stored.input = resolve_input(tx_.definition(target_.version.key), input_as_given(stored.input),
                                 Json::object(), UnknownInputs::kKeep);
  }
  return context_.emplace(std::move(stored));
}

AdmissionRequest WaitingRequest::for_admission() {
  const RunLimits limits = limits_in_force(tx_, target_.flow, target_.version.key);
  const bool same_split =
      limits.key == waiter_.limit_key && (limits.key.empty() || !has_other_version());
  return {.target = target_,
          .org = record_.org,
          .limits = limits,
          .split = same_split ? waiter_.line.split : split_for(limits, context()),
          .attached = waiter_.attached,
          .calling_step = waiter_.calling_step,
          .first_in_line = waiter_.line.debounced_by.empty()};
}

const RunRecord& WaitingRequest::begin(const Budget& spent) {
  RunContext& fresh = context();
  const std::vector<std::string> masks = fresh.secret_values();
  give_secrets(tx_, record_.org, tx_.definition(target_.version.key), fresh);
  fresh.also_mask(masks);
  require_pools(tx_, record_.org, target_);
  const auto predecessor = predecessor_of(tx_.db, record_, waiter_);
  IdempotencyKey key{record_.org, record_.flow, waiter_.idempotency_key.value_or("")};
  auto keyed = waiter_.idempotency_key ? store::find_keyed_run(tx_.db, key) : std::nullopt;
  if (keyed && keyed->run != record_.key) keyed.reset();

  // A new row, as the order of rows decides which signals a run may take.
  store::delete_request(tx_.db, record_.key);
  RunRecord record = record_;
  aim_record(record, target_, fresh.source);
  record.status = RunStatus::kPending;
  record.created_at = tx_.now.wall;
  record.budget = spent.whole;
  record.split_budget = spent.split;
  const RunRecord& run =
      insert_and_begin(tx_, std::move(record), std::move(fresh), target_, predecessor);
  if (keyed) {
    keyed->run = run.key;
    key.flow = run.flow;
    store::put_keyed_run(tx_.db, key, *keyed);
  }
  return run;
}

}  // namespace flow

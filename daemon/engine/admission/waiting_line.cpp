#include "daemon/engine/admission/waiting_line.hpp"

#include <fmt/format.h>

#include "daemon/engine/admission/attendance.hpp"
#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/admission/line_alarms.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/engine/failure.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/runs/waiting_request.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/idempotency.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

void announce_request(Transaction& tx, const WaiterRecord& waiter, bool left) {
  tx.effects.changes.push_back({.id = waiter.id,
                                .org = waiter.line.org,
                                .lineage = {waiter.request},
                                .run_changed = true,
                                .ended = left});
}

void take_from_line(Transaction& tx, const WaiterRecord& waiter) {
  store::delete_waiter(tx.db, waiter.key);
  // The next may run another version, with other limits, so it is worth asking.
  tx.state.lines.wake(waiter.line);
  announce_request(tx, waiter, true);
}

/// Notes why it waits, and when that may change. Gives whether the record differs now.
bool hold_back(Transaction& tx, WaiterRecord& waiter, const Refusal& reason) {
  if (reason.allowed_at) tx.state.lines.wake(waiter.line, *reason.allowed_at);
  for (const Budget& budget : reason.budgets.used)
    tx.state.lines.wake_when_freed(waiter.line, budget.limited());
  const auto allowed_at =
      reason.allowed_at.transform([&](Instant at) { return tx.now.wall_at(at); });
  const bool differs = waiter.limit != reason.limit || waiter.allowed_at != allowed_at;
  waiter.limit = reason.limit;
  waiter.allowed_at = allowed_at;
  return differs;
}

void end_request(Transaction& tx, const WaiterRecord& waiter, RunStatus status, Failure cause) {
  take_from_line(tx, waiter);
  RunRecord request = store::get_run(tx.db, waiter.request);
  request.status = status;
  request.stage = Stage::kClosing;
  request.error = std::move(cause);
  request.finished_at = tx.now.wall;
  store::update_run(tx.db, request);
  store::delete_run_environment(tx.db, request.key);
  // A repeat may yet succeed, as it would after any other refusal.
  if (status == RunStatus::kRefused) store::forget_idempotency_keys(tx.db, request.key);
  tx.log("request_ended", {{"run_id", request.id.text},
                           {"org", request.org},
                           {"flow", request.flow_name},
                           {"status", name_of(status)},
                           {"message", request.error.message}});
  for (Extension* extension : tx.state.extensions) {
    extension->left_line(tx, request);
    if (status == RunStatus::kFailed) extension->run_ended(tx, request);
  }
}

void forget_request(Transaction& tx, const WaiterRecord& waiter) {
  take_from_line(tx, waiter);
  store::delete_request(tx.db, waiter.request);
  store::forget_reply(tx.db, waiter.request_key);  // A resend then asks anew.
}

/// Just after a restart, its caller may be about to connect again.
void await_or_forget(Transaction& tx, const WaiterRecord& waiter) {
  const Instant until = tx.state.attendance.returns_until();
  if (tx.now.instant < until) return tx.state.lines.wake(waiter.line, until);
  forget_request(tx, waiter);
}

/// Its `key` has been edited or pinned since it came. It keeps its time of arrival.
void move_to_own_line(Transaction& tx, WaiterRecord& waiter, const AdmissionRequest& asked) {
  tx.state.lines.wake(waiter.line);
  waiter.limit_key = asked.limits.key;
  waiter.line.split = asked.split;
  store::update_waiter(tx.db, waiter);
  tx.state.lines.wake(waiter.line);
}

/// One more decision about the first in a line, and what follows from it.
struct NextTurn {
  Transaction& tx;
  WaiterRecord& waiter;
  WaitingRequest& request;

  void operator()(const Admit& decision) const {
    take_from_line(tx, waiter);
    const RunRecord& run = request.begin(decision.spent);
    for (Extension* extension : tx.state.extensions) extension->left_line(tx, run);
  }

  void operator()(const Refuse& decision) const {
    end_request(tx, waiter, RunStatus::kRefused, {kRunLimitCode, decision.reason.message});
  }

  void operator()(const Wait& decision) const { go_on_waiting(decision.reason); }

  void operator()(const Supersede& decision) const {
    make_way(tx, decision, waiter.id);
    go_on_waiting(decision.reason);
  }

  void go_on_waiting(const Refusal& reason) const {
    if (reason.budgets.line != waiter.line) {
      store::delete_waiter(tx.db, waiter.key);
      tx.state.lines.wake(waiter.line);  // For the next in the line that it leaves.
      join_line(tx, waiter, reason);
    } else if (hold_back(tx, waiter, reason)) {
      store::update_waiter(tx.db, waiter);
    }
  }
};

}  // namespace

void join_line(Transaction& tx, WaiterRecord waiter, const Refusal& reason) {
  waiter.line = reason.budgets.line;
  hold_back(tx, waiter, reason);
  store::insert_waiter(tx.db, waiter);
  announce_request(tx, waiter, false);
}

void make_way(Transaction& tx, const Supersede& decision, const RunId& newcomer) {
  for (const WaiterRecord& older : decision.replaced) {
    end_request(tx, older, RunStatus::kSuperseded,
                {kSupersededCode, "Superseded by the newer request " + newcomer.text});
  }
  for (const RunKey key : decision.in_the_way) {
    RunRecord& run = tx.run(key);
    run.notices +=
        fmt::format("Cancelled to make way for {} (on_limit: cancel_older)\n", newcomer.text);
    tx.save(run);
    request_cancel(tx, run);
  }
}

void serve_first_in_line(Transaction& tx, const WaitingLine& line) {
  auto waiter = store::first_waiter(tx.db, line);
  if (!waiter) return;
  if (waiter->not_before > tx.now.instant) return tx.state.lines.wake(line, waiter->not_before);
  if (waiter->attached && !tx.state.attendance.is_attended(waiter->id))
    return await_or_forget(tx, *waiter);
  WaitingRequest request(tx, *waiter);
  const AdmissionRequest asked = request.for_admission();
  if (asked.limits.key != waiter->limit_key || asked.split != line.split)
    return move_to_own_line(tx, *waiter, asked);
  std::visit(NextTurn{tx, *waiter, request}, admit(tx, asked));
}

void fail_first_in_line(Transaction& tx, const WaitingLine& line, const std::exception& cause) {
  const auto waiter = store::first_waiter(tx.db, line);
  if (!waiter) return;
  const auto* error = dynamic_cast<const Error*>(&cause);
  const std::string message = masked_for(tx, store::get_run(tx.db, waiter->request), cause.what());
  if (waiter->attached && error != nullptr)
    return end_request(tx, *waiter, RunStatus::kRefused, {error->code(), message});
  // Nobody is there to be told, so it goes into the history, and flow.run.failed is sent.
  end_request(tx, *waiter, RunStatus::kFailed,
              {error != nullptr ? failure::kRunSetup : failure::kInternal,
               "It could not start when its turn came: " + message});
}

void keep_without_caller(Transaction& tx, RunKey request) {
  WaiterRecord waiter = store::find_waiter(tx.db, request).value();
  waiter.attached = false;
  store::update_waiter(tx.db, waiter);
  tx.state.lines.wake(waiter.line);
}

void cancel_request(Transaction& tx, const RunRecord& request) {
  end_request(tx, store::find_waiter(tx.db, request.key).value(), RunStatus::kWithdrawn,
              {failure::kCancelled, "It was cancelled while it waited for a slot"});
}

std::optional<Refusal> attend_request(Transaction& tx, Attendant& caller, const RunId& request) {
  const auto waiter = store::find_waiter(tx.db, request);
  if (!waiter) return std::nullopt;
  caller.attend(request);
  tx.state.lines.wake(waiter->line);  // After a restart, the line may be waiting for this caller.
  return reason_to_wait(tx, *waiter);
}

std::optional<Refusal> leave_line(Transaction& tx, const RunId& request) {
  const auto waiter = store::find_waiter(tx.db, request);
  if (!waiter) return std::nullopt;
  Refusal reason = reason_to_wait(tx, *waiter);
  if (waiter->attached && !tx.state.attendance.is_attended(request)) forget_request(tx, *waiter);
  return reason;
}

Error error_of_request(const RunRecord& request) {
  const std::string& code = request.error.type;
  const bool passes = code == kSupersededCode || code == kRunLimitCode;
  const ErrorKind lasting = code == "not_found" ? ErrorKind::kNotFound : ErrorKind::kInvalid;
  return {passes ? ErrorKind::kRefused : lasting, code, request.error.message,
          Json{{"run_id", request.id.text}}};
}

}  // namespace flow

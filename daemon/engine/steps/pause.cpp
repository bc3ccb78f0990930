#include "daemon/engine/steps/pause.hpp"

#include <fmt/format.h>

#include <set>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/store/idempotency.hpp"
#include "daemon/store/signals.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr Duration kSignalIdLifetime = std::chrono::days(7);

/// A hash, as a correlation may be long, or hold a secret.
Blob wait_key_for(const std::string& org, const std::string& name, const std::string& correlation) {
  return {digest(dump_json(Json::array({org, name, correlation})))};
}

SignalTaker taker_for(Transaction& tx, const RunRecord& run) {
  return {tx.root_of(run).key, run.key};
}

void resume_with(Transaction& tx, const ActiveStep& step, const Json& payload) {
  fail_step_on_error(tx, step, [&] {
    if (std::holds_alternative<PauseAction>(step.spec.action)) {
      return succeed_step(tx, step, payload);
    }
    Json output = reveal(tx.vault, step.row.output);
    output["signal"] = payload;
    succeed_step(tx, step, output);
  });
}

/// The first pause uses up all that came early, so a later turn of a loop sees none of them.
bool take_early_signal(Transaction& tx, const ActiveStep& step, const Blob& wait_key) {
  const SignalTaker taker = taker_for(tx, step.run);
  const std::vector<SignalKey> early = store::signals_for(tx.db, wait_key, taker);
  if (early.empty()) return false;
  for (const SignalKey signal : early) store::mark_signal_taken(tx.db, signal, taker);
  resume_with(tx, step, Json::parse(tx.vault.open(store::signal_payload(tx.db, early.front()))));
  return true;
}

/// Whether a run in flight could still pause on it.
bool may_be_early(Transaction& tx, const Signal& signal, const std::set<RunKey>& resumed) {
  const auto oldest = store::oldest_run_in_flight(tx.db, signal.org);
  store::drop_stale_signals(tx.db, signal.org, oldest);
  const auto addressee = store::find_run(tx.db, RunId{signal.correlation});
  if (!addressee || addressee->org != signal.org) return oldest.has_value();
  return !has_ended(addressee->status) && !resumed.contains(addressee->key);
}

}  // namespace

void begin_action(Transaction& tx, const ActiveStep& step, const PauseAction& action) {
  RunScope scope(tx, step.run, &step.row);
  std::optional<std::string> correlation;
  if (action.correlation) correlation = render_text(*action.correlation, scope);
  wait_for_signal(tx, step, action.signal, correlation, wait_timeout(step, action.timeout));
}

Duration wait_timeout(const ActiveStep& step, Duration stated) {
  return stated > Duration::zero() ? stated : step.spec.timeout.value_or(Duration{});
}

void wait_for_signal(Transaction& tx, const ActiveStep& step, const std::string& signal,
                     const std::optional<std::string>& correlation, Duration timeout) {
  const std::string& awaited = correlation ? *correlation : step.run.id.text;
  const Blob wait_key = wait_key_for(step.run.org, signal, awaited);
  if (take_early_signal(tx, step, wait_key)) return;
  const RunContext& context = tx.context(step.run);
  step.row.waiting =
      dump_json({{"signal", context.mask(signal)}, {"correlation", context.mask(awaited)}});
  step.row.wait_key = wait_key;
  enter_phase(tx, step, Phase::kPaused, timeout);
}

void time_out_pause(Transaction& tx, const ActiveStep& step) {
  const std::string signal = Json::parse(step.row.waiting).at("signal");
  fail_step(tx, step, failure::kPauseTimeout,
            fmt::format("The signal '{}' did not come before the pause timed out at {}", signal,
                        format_time(step.row.due_at.value_or(tx.now.wall))));
}

SignalOutcome send_signal(Transaction& tx, const Signal& signal) {
  if (signal.id && !store::claim_signal_id(tx.db, signal.org, *signal.id, tx.now.wall,
                                           tx.now.wall - kSignalIdLifetime)) {
    return {.duplicate = true};
  }
  const Json payload = signal.payload ? *signal.payload : Json::object();
  const Blob wait_key = wait_key_for(signal.org, signal.name, signal.correlation);
  std::set<RunKey> resumed;
  for (const StepKey key : store::steps_paused_on(tx.db, wait_key)) {
    const ActiveStep step = active_step(tx, key);
    resumed.insert(step.run.key);
    resume_with(tx, step, payload);
  }
  if (!may_be_early(tx, signal, resumed)) return {.matched = resumed.size()};
  // Kept even after a match: whether another run gets it must not depend on who paused first.
  const SignalKey kept =
      store::keep_signal(tx.db, signal.org, wait_key, tx.vault.seal(dump_json(payload)));
  for (const RunKey run : resumed)
    store::mark_signal_taken(tx.db, kept, taker_for(tx, tx.run(run)));
  return {.matched = resumed.size(), .kept = resumed.empty()};
}

}  // namespace flow

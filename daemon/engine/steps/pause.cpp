#include "daemon/engine/steps/pause.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "daemon/engine/failure.hpp"
#include "daemon/engine/runs/abandon.hpp"
#include "daemon/engine/runs/retry.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/blob.hpp"
#include "daemon/store/idempotency.hpp"
#include "daemon/store/records.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/signals.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/reference.hpp"
#include "shared/protocol/ids.hpp"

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

bool checks_payload(const ActiveStep& step) {
  const auto* pause = std::get_if<PauseAction>(&step.spec.action);
  return pause != nullptr && pause->inputs;
}

/// With the defaults of the pause's `inputs`. Throws Error where it does not fit them.
JsonText checked_payload(Transaction& tx, const ActiveStep& step, const JsonText& payload) {
  if (!checks_payload(step)) return payload;
  const DeclaredInputs& inputs = std::get<PauseAction>(step.spec.action).inputs;
  try {
    JsonText checked =
        resolve_declared(inputs, step.spec.name, payload, Json::object(), UnknownInputs::kKeep);
    tx.also_mask(secret_inputs(inputs, checked), step.run);
    return checked;
  } catch (const Error& error) {
    std::string problems;
    const Json fields = member(error.details(), "fields");
    for (const auto& [name, problem] : fields.items())
      problems += fmt::format("'{}' {}. ", name, json_as_text(problem));
    throw Error(
        error.kind(), error.code(),
        fmt::format("The payload does not fit step '{}': {}Run {} is still waiting", step.row.name,
                    problems.empty() ? "it must be an object. " : problems, step.run.id.text),
        error.details());
  }
}

void resume_with(Transaction& tx, const ActiveStep& step, const GuardedJson& guarded) {
  fail_step_on_error(tx, step, [&] {
    tx.mask_secrets_of(guarded, step.run);
    const JsonText payload = checked_payload(tx, step, reveal_text(tx.vault, guarded));
    if (std::holds_alternative<PauseAction>(step.spec.action)) {
      return succeed_step(tx, step, payload);
    }
    JsonText::Members output = reveal_text(tx.vault, step.row.output).members();
    output["signal"] = payload;
    succeed_step(tx, step, JsonText::object(output));
  });
}

/// A signal that was kept could not be checked when it came, so the run's notices tell of a wrong
/// one.
bool resume_with_kept(Transaction& tx, const ActiveStep& step, SignalKey signal) {
  const GuardedJson payload{.sealed = store::signal_payload(tx.db, signal)};
  try {
    if (checks_payload(step)) checked_payload(tx, step, reveal_text(tx.vault, payload));
  } catch (const Error&) {
    add_notice(tx, step.run,
               fmt::format("A signal that came early was passed over, as its payload does not fit "
                           "the `inputs` of step '{}'",
                           step.row.name));
    return false;
  }
  resume_with(tx, step, payload);
  return true;
}

/// The first pause uses up all that came early, so a later turn of a loop sees none of them.
bool take_early_signal(Transaction& tx, const ActiveStep& step, const Blob& wait_key) {
  const SignalTaker taker = taker_for(tx, step.run);
  const std::vector<SignalKey> early = store::signals_for(tx.db, wait_key, taker);

  for (const SignalKey signal : early) store::mark_signal_taken(tx.db, signal, taker);
  return std::ranges::any_of(early,
                             [&](SignalKey signal) { return resume_with_kept(tx, step, signal); });
}

/// A step that a retry reuses has told someone to call the first run back, by that run's id. True
/// where that call has come already.
bool stand_in_for_earlier_runs(Transaction& tx, const ActiveStep& step, const std::string& signal,
                               const std::string& correlation) {
  if (!step.run.takes_earlier_signals || !std::holds_alternative<PauseAction>(step.spec.action))
    return false;
  for (const RunRecord& earlier : runs_retried_by(tx.db, step.run)) {
    const Blob address =
        wait_key_for(step.run.org, signal,
                     absl::StrReplaceAll(correlation, {{step.run.id.text, earlier.id.text}}));
    if (const auto sent = store::untaken_signal(tx.db, address, earlier.key)) {
      store::mark_signal_taken(tx.db, *sent, taker_for(tx, step.run));
      if (resume_with_kept(tx, step, *sent)) return true;
    }
    store::add_signal_address(tx.db, address, step.row.key);
    if (!earlier.takes_earlier_signals) break;
  }
  return false;
}

/// The run that a signal is for, where that run or a retry of it may yet want it.
std::optional<RunKey> addressee_of(Transaction& tx, const Signal& signal, const Blob& wait_key) {
  auto run = store::find_run(tx.db, RunId{signal.correlation});
  if (!run)
    run =
        store::find_run(tx.db, store::run_with_signal_address(tx.db, wait_key).value_or(RunKey{}));
  if (!run || run->org != signal.org || run->status == RunStatus::kSucceeded) return std::nullopt;
  return run->key;
}

/// Whether a run in flight could still pause on it.
bool may_be_early(Transaction& tx, const Signal& signal, const std::set<RunKey>& resumed) {
  const auto oldest = store::oldest_run_in_flight(tx.db, signal.org);
  store::drop_stale_signals(tx.db, signal.org, oldest);
  const auto addressee = store::find_run(tx.db, RunId{signal.correlation});
  if (!addressee || addressee->org != signal.org) return oldest.has_value();
  return !has_ended(addressee->status) && !resumed.contains(addressee->key);
}

/// A wrong payload fails the sender, and not the step.
void require_fitting_payload(Transaction& tx, StepKey key, const GuardedJson& payload) {
  if (is_abandoned(tx, tx.run(tx.step(key).run))) return;
  const ActiveStep step = active_step(tx, key);
  if (checks_payload(step)) checked_payload(tx, step, reveal_text(tx.vault, payload));
}

/// Gives the runs that it has resumed, and leaves the pauses that do not fit in the slice.
std::set<RunKey> resume_while_slice_lasts(Transaction& tx, std::span<const OpenPause>& pauses,
                                          const GuardedJson& payload) {
  std::set<RunKey> resumed;
  for (; !pauses.empty() && tx.slice_lasts(); pauses = pauses.subspan(1)) {
    const OpenPause& pause = pauses.front();
    if (is_abandoned(tx, tx.run(pause.run))) continue;
    require_fitting_payload(tx, pause.step, payload);
    resumed.insert(pause.run);
    resume_with(tx, active_step(tx, pause.step), payload);
  }
  return resumed;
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
  if (take_early_signal(tx, step, wait_key) || stand_in_for_earlier_runs(tx, step, signal, awaited))
    return;
  const RunContext& context = tx.context(step.run);
  Json waiting{{"signal", context.mask(signal)}, {"correlation", context.mask(awaited)}};
  if (checks_payload(step))
    waiting["inputs"] = inputs_json(*std::get<PauseAction>(step.spec.action).inputs);
  step.row.waiting = dump_json(waiting);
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
  const GuardedJson payload =
      guard(tx.vault, signal.payload ? *signal.payload : Json::object(), signal.masks);
  const Blob wait_key = wait_key_for(signal.org, signal.name, signal.correlation);
  const std::vector<OpenPause> pauses = store::open_pauses(tx.db, wait_key, tx.now.instant);
  std::span<const OpenPause> left = pauses;
  const std::set<RunKey> resumed = resume_while_slice_lasts(tx, left, payload);
  std::set<RunKey> matched = resumed;
  for (const OpenPause& pause : left) matched.insert(pause.run);
  const auto addressee = matched.empty() ? addressee_of(tx, signal, wait_key) : std::nullopt;
  // Kept even after a match: whether another run gets it must not depend on who paused first.
  const bool for_later_pauses = may_be_early(tx, signal, matched) || addressee;
  if (!for_later_pauses && left.empty()) return {.matched = matched.size()};

  const SignalKey kept = store::keep_signal(
      tx.db, signal.org, for_later_pauses ? wait_key : Blob{},
      payload.sealed.bytes.empty() ? tx.vault.seal(payload.shown) : payload.sealed, addressee);
  for (const RunKey run : resumed)
    store::mark_signal_taken(tx.db, kept, taker_for(tx, tx.run(run)));
  if (!left.empty()) {
    for (const StepKey step : store::distinct_open_pauses(tx.db, wait_key, tx.now.instant))
      require_fitting_payload(tx, step, payload);
    store::hand_to_open_pauses(tx.db, wait_key, tx.now.instant, kept);
    for (const OpenPause& pause : left) tx.effects.backlogs.try_emplace(pause.root);
  }
  return {.matched = matched.size(), .kept = matched.empty()};
}

void take_handed_signal(Transaction& tx, const ActiveStep& step, SignalKey signal) {
  if (step.row.phase != Phase::kPaused) return;  // It has been cancelled since.
  store::mark_signal_taken(tx.db, signal, taker_for(tx, step.run));
  resume_with(tx, step, {.sealed = store::signal_payload(tx.db, signal)});
}

}  // namespace flow

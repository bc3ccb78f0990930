#include "daemon/engine/engine.hpp"

#include <fmt/format.h>

#include <future>
#include <ranges>

#include "daemon/base/log.hpp"
#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/executor_events.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/engine/flows/storing.hpp"
#include "daemon/engine/runs/abandon.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/engine/workers.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr Duration kRestAfterFault = std::chrono::seconds(1);

template <typename Into, typename From>
void move_to_end(Into& into, From& from) {
  into.insert(into.end(), std::make_move_iterator(from.begin()),
              std::make_move_iterator(from.end()));
  from.clear();
}

}  // namespace

Engine::Engine(const Home& home, std::int64_t workers, const Clock& clock, Executor& executor)
    : vault_(home.file("flowd.key")),
      db_(home.database(), Database::Mode::kWrite),
      reserve_(home.file("flowd.reserve")),
      time_(db_, clock),
      state_{db_, catalog_, vault_, reserve_, waiters_, executor, home.path(), time_.boot_id()},
      workers_(workers) {
  look_up_missing_projects(db_);
  resume_owed_effects(state_);
}

void Engine::post(Operation command) {
  {
    const std::scoped_lock lock(posted_mutex_);
    posted_.push_back(std::move(command));
    if (posted_.size() > 1) return;
  }
  posted_waker_.wake();
}

void Engine::submit_and_wait(std::function<void(Transaction&)> work) {
  const auto outcome = std::make_shared<std::promise<std::exception_ptr>>();
  auto future = outcome->get_future();
  post({std::move(work),
        [outcome](std::exception_ptr error) { outcome->set_value(std::move(error)); }});
  if (const std::exception_ptr error = future.get()) std::rethrow_exception(error);
}

void Engine::withdraw(std::uint64_t ticket) {
  const std::scoped_lock lock(posted_mutex_);
  withdrawn_.push_back(ticket);
  posted_waker_.wake();
}

Alarms Engine::alarms() const {
  if (resting_until_) return {time_.uptime_at(*resting_until_)};
  const auto next = earlier_of(next_timer_, waiters_.next_due());
  return {next ? std::optional(time_.uptime_at(*next)) : std::nullopt, next_extension_};
}

void Engine::turn() {
  take_work();
  resting_until_.reset();
  while (true) {
    try {
      commit_batch();
      break;
    } catch (const StorageError& error) {
      undo_batch(error);
      if (error.disk_full() && reserve_.spend()) continue;
      refuse_batch(error);
      break;
    }
  }
  perform_effects();
}

void Engine::take_work() {
  std::vector<ExecutorEvent> events = state_.executor.take_events();
  move_to_end(events_, events);
  posted_waker_.clear();
  const std::scoped_lock lock(posted_mutex_);
  move_to_end(commands_, posted_);
  // One that is not parked yet is in this batch, so its ticket is tried again in the next.
  std::erase_if(withdrawn_, [&](std::uint64_t ticket) {
    if (auto command = waiters_.take(ticket)) {
      command->done(std::make_exception_ptr(
          Error(ErrorKind::kConflict, "withdrawn", "Gave up waiting for a slot")));
    }
    return std::ranges::none_of(commands_, [&](const Operation& command) {
      return command.wait && command.wait->arrival.ticket == ticket;
    });
  });
  if (!withdrawn_.empty()) posted_waker_.wake();
}

void Engine::commit_batch() {
  now_ = time_.now();
  const int unchanged = db_.change_mark();
  db_.begin_write();
  for (const ExecutorEvent& event : events_) {
    apply_own([&](Transaction& tx) { handle_executor_event(tx, event); });
  }
  apply_due_work();
  serve_waiters();
  while (!commands_.empty()) {
    Operation command = std::move(commands_.front());
    commands_.pop_front();
    apply_command(std::move(command));
    serve_waiters();
  }
  do {
    serve_waiters();
    if (!any_step_queued(db_)) break;
    apply_own([&](Transaction& tx) { give_out_workers(tx, workers_, last_served_org_); });
  } while (waiters_.next_due().value_or(Instant::max()) <= now_.instant);
  plan_next_turn();
  if (db_.change_mark() != unchanged) {
    time_.record(db_);
    db_.claim_space();
  }
  db_.commit();
  events_.clear();
}

/// Before any command, so that a signal cannot overtake the timeout that it came after.
void Engine::apply_due_work() {
  const Moment now = now_;
  if (next_timer_ && *next_timer_ <= now.instant) {
    for (const StepKey step : store::steps_due(db_, now.instant)) {
      apply_own([&](Transaction& tx) { fire_step_timer(tx, step); });
    }
  }
  serve_waiters();
  if (!next_extension_ || *next_extension_ > now.wall) return;
  for (Extension* extension : state_.extensions) {
    const auto due = extension->next_due(db_);
    if (due && *due <= now.wall) apply_own([&](Transaction& tx) { extension->run_due(tx); });
  }
}

/// Work that nobody waits for: a fault in it is logged, and spares the rest of the batch.
void Engine::apply_own(const std::function<void(Transaction&)>& work) {
  state_.blamed_root = {};
  try {
    apply_in_savepoint(work);
  } catch (const StorageError&) {
    throw;
  } catch (const std::exception& error) {
    log_event("internal_error", {{"message", error.what()}});
    resting_until_ = time_.now().instant + kRestAfterFault;
    // It would fault again, at the head of a queue that every run shares.
    const RunKey culprit = state_.blamed_root;
    if (!store::find_run(db_, culprit)) return;
    apply_own([&](Transaction& tx) { abandon_run(tx, culprit, error.what()); });
  }
}

void Engine::apply_in_savepoint(const std::function<void(Transaction&)>& work) {
  Transaction tx(state_, now_);
  db_.begin_savepoint();
  Effects effects;
  try {
    work(tx);
    effects = tx.finish();
  } catch (const StorageError&) {
    throw;
  } catch (...) {
    db_.undo_savepoint();
    if (tx.touched_runs()) state_.forget_cached();
    throw;
  }
  db_.keep_savepoint();
  move_to_end(effects_.actions, effects.actions);
  move_to_end(effects_.clean_ups, effects.clean_ups);
  move_to_end(effects_.changes, effects.changes);
  for (const BudgetKey budget : effects.freed_slots) waiters_.slot_freed(budget);
  if (effects.limits_changed) waiters_.make_all_due();
}

void Engine::apply_command(Operation command) {
  std::exception_ptr error;
  try {
    apply_in_savepoint([&](Transaction& tx) {
      if (command.wait) tx.arrival = command.wait->arrival;
      command.apply(tx);
    });
  } catch (const StorageError&) {
    commands_.push_front(std::move(command));
    throw;
  } catch (const RunRefused& refused) {
    const Refusal& refusal = refused.refusal();
    if (command.wait && refusal.worth_waiting) {
      command.wait->refused(refused);
      const std::vector<BudgetKey> budgets(
          std::from_range, refusal.budgets.used | std::views::transform(&Budget::limited));
      return waiters_.park(std::move(command), refusal.budgets.line, budgets, refusal.allowed_at);
    }
    error = std::current_exception();
  } catch (...) {
    error = std::current_exception();
  }
  answers_.push_back({std::move(command), error});
}

/// In the transaction that freed the slot.
void Engine::serve_waiters() {
  while (auto first = waiters_.take_due(now_.instant)) apply_command(std::move(*first));
}

void Engine::plan_next_turn() {
  next_timer_ = store::next_step_timer(db_);
  next_extension_.reset();
  for (Extension* extension : state_.extensions) {
    next_extension_ = earlier_of(next_extension_, extension->next_due(db_));
  }
}

void Engine::undo_batch(const StorageError& error) {
  log_event("storage_error", {{"message", error.what()}});
  effects_ = {};
  state_.forget_cached();
  time_.forget_record();
  waiters_.make_all_due();  // The run that one waits behind may never have existed.
  next_timer_ = Instant{};
  next_extension_ = WallTime{};
  for (; !answers_.empty(); answers_.pop_back()) {
    commands_.push_front(std::move(answers_.back().command));
  }
  try {
    db_.roll_back();
    db_.checkpoint();
  } catch (const StorageError& again) {
    log_event("storage_error", {{"message", again.what()}});
  }
}

void Engine::refuse_batch(const StorageError& error) {
  const auto refusal = std::make_exception_ptr(
      unavailable(fmt::format("flowd cannot store in {}: {}. Free space or repair the disk, then "
                              "try again",
                              state_.home, error.what())));
  for (Operation& command : commands_) answers_.push_back({std::move(command), refusal});
  commands_.clear();
  std::erase_if(events_, [](const ExecutorEvent& event) {
    return std::holds_alternative<OutputAvailable>(event);
  });
  resting_until_ = time_.now().instant + kRestAfterFault;
}

/// Actions go first: whoever hears that a run has ended finds its sandbox gone.
void Engine::perform_effects() {
  const Effects effects = std::exchange(effects_, {});
  for (const auto& action : effects.actions) action();
  for (const auto& clean_up : effects.clean_ups) clean_up();
  changes_.publish(effects.changes);
  for (Answer& answer : std::exchange(answers_, {})) {
    if (answer.command.done) answer.command.done(std::move(answer.error));
  }
}

}  // namespace flow

#include "daemon/engine/engine.hpp"

#include <fmt/format.h>

#include <future>

#include "daemon/base/log.hpp"
#include "daemon/engine/admission/waiting_line.hpp"
#include "daemon/engine/executor_events.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/runs/abandon.hpp"
#include "daemon/engine/runs/tasks.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr Duration kRestAfterFault = std::chrono::seconds(1);

/// What each kind of work may have of one turn. More shares a commit among more, and keeps a timer
/// or a new run waiting for longer. So it gets a slice for each millisecond that a commit takes.
constexpr std::int64_t kMostSlicesInShare = 4;

template <typename Into, typename From>
void move_to_end(Into& into, From& from) {
  into.insert(into.end(), std::make_move_iterator(from.begin()),
              std::make_move_iterator(from.end()));
  from.clear();
}

}  // namespace

Engine::Engine(const Home& home, std::int64_t workers, const Clock& clock, Executor& executor,
               std::int64_t slice, Storage storage)
    : vault_(storage == Storage::kHome ? home.file("flowd.key") : ""),
      db_(storage == Storage::kHome ? home.database() : "", Database::Mode::kWrite),
      reserve_(storage == Storage::kHome ? home.file("flowd.reserve") : ""),
      time_(db_, clock),
      leases_(clock),
      state_{db_,         catalog_, vault_,   reserve_,    lines_,
             attendance_, leases_,  executor, home.path(), time_.boot_id()},
      workers_(workers),
      slice_(slice) {
  look_up_missing_projects(db_);
  resume_owed_effects(state_);
}

void Engine::post(Operation operation) {
  {
    const std::scoped_lock lock(posted_mutex_);
    posted_.push_back(std::move(operation));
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

Alarms Engine::alarms() const {
  if (resting_until_) return {time_.uptime_at(*resting_until_)};
  if (workers_left_ || !events_.empty() || !operations_.empty() || !rotation_.empty())
    return {Duration::zero()};
  const auto next = earlier_of(next_timer_, lines_.next_due());
  const auto uptime = next.transform([&](Instant time) { return time_.uptime_at(time); });
  return {earlier_of(uptime, leases_.next_end()), next_extension_};
}

bool Engine::has_work_due() const {
  if (resting_until_) return true;
  const Alarms due = alarms();
  const Moment now = time_.now();
  return (due.uptime && *due.uptime <= time_.uptime_at(now.instant)) ||
         (due.wall && *due.wall <= now.wall);
}

void Engine::turn() {
  take_work();
  // The executor often has work of its own that leads to no event.
  if (!has_work_due()) return;
  resting_until_.reset();
  const bool checkpoint_is_due = checkpoint_at_ && *checkpoint_at_ <= time_.now().instant;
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
  if (!checkpoint_is_due) return;
  checkpoint_at_.reset();
  perform(state_, {effect::Checkpoint{}});
}

void Engine::take_work() {
  constexpr std::size_t kStartsInSlice = 3;
  state_.executor.set_pace(kStartsInSlice * static_cast<std::size_t>(slices_in_share_));
  std::vector<ExecutorEvent> events = state_.executor.take_events();
  move_to_end(events_, events);
  for (AttemptEnded& ended : leases_.take_ended()) events_.emplace_back(std::move(ended));
  posted_waker_.clear();
  const std::scoped_lock lock(posted_mutex_);
  move_to_end(operations_, posted_);
}

void Engine::commit_batch() {
  now_ = time_.now();
  const int unchanged = db_.change_mark();
  db_.begin_write();
  work_on_lines_ = 0;
  apply_events();
  // Before any operation, so that what was due first happens first.
  find_due_runs();
  const std::int64_t before = db_.work_done();
  give_slices(end_of_share());
  const std::int64_t given = db_.work_done() - before;
  run_due_extensions();
  apply_operations();
  give_slices(end_of_share() - given);
  give_out_workers();

  plan_next_turn();
  db_.change_mark() != unchanged ? commit_changes() : db_.commit();
  events_.erase(events_.begin(), events_.begin() + static_cast<std::ptrdiff_t>(events_applied_));
}

void Engine::commit_changes() {
  time_.record(db_);
  db_.claim_space();
  const Instant before = time_.now().instant;
  db_.commit();
  const Duration taken = time_.now().instant - before;
  // Not at once, so that no short run waits for both a large commit and its checkpoint.
  if (db_.has_long_log() && !checkpoint_at_) checkpoint_at_ = before + 4 * taken;
  const std::int64_t milliseconds = taken.count();
  // It grows slowly, as a busy machine holds up some commits however quick its disk is.
  constexpr std::int64_t kSlowCommitsForSlice = 8;
  slow_commits_ = milliseconds > 1 ? slow_commits_ + 1 : 0;
  slices_in_share_ = std::clamp<std::int64_t>(
      std::min(milliseconds, 1 + slow_commits_ / kSlowCommitsForSlice), 1, kMostSlicesInShare);
}

std::int64_t Engine::end_of_share() const { return db_.work_done() + slices_in_share_ * slice_; }

void Engine::apply_events() {
  const std::int64_t until = end_of_share();
  for (events_applied_ = 0; events_applied_ < events_.size() && db_.work_done() < until;) {
    const ExecutorEvent& event = events_[events_applied_++];
    apply_own([&](Transaction& tx) { handle_executor_event(tx, event); });
  }
}

/// Looks at each timer once, however long its run then takes to come to it.
void Engine::find_due_runs() {
  if (!timers_seen_until_) {
    for (const RunKey root : store::roots_with_backlog(db_)) rotation_.add(root);
  }
  if (next_timer_ && *next_timer_ <= now_.instant) {
    const Instant from = timers_seen_until_.value_or(Instant::min());
    for (const RunKey root : store::roots_due(db_, from, now_.instant)) rotation_.add_due(root);
  }
  timers_seen_until_ = now_.instant;
}

void Engine::give_slices(std::int64_t until) {
  while (!rotation_.empty() && db_.work_done() < until) {
    const auto [root, streak] = rotation_.take_next();
    apply_own([&](Transaction& tx) {
      if (streak) tx.streak = *streak;
      take_slice(tx, root);
      if (store::has_backlog(db_, root)) tx.effects.backlogs.try_emplace(root);
    });
    if (store::has_backlog(db_, root) || store::first_step_due(db_, root, now_.instant)) {
      rotation_.add(root);
    }
  }
  serve_waiters();
}

void Engine::run_due_extensions() {
  if (!next_extension_ || *next_extension_ > now_.wall) return;
  for (Extension* extension : state_.extensions) {
    const auto due = extension->next_due(db_);
    if (due && *due <= now_.wall) apply_own([&](Transaction& tx) { extension->run_due(tx); });
  }
  serve_waiters();
}

void Engine::apply_operations() {
  for (const std::int64_t until = end_of_share();
       !operations_.empty() && db_.work_done() < until;) {
    Operation operation = std::move(operations_.front());
    operations_.pop_front();
    apply_operation(std::move(operation));
    serve_waiters();
  }
}

void Engine::give_out_workers() {
  workers_left_ = false;
  do {
    serve_waiters();
    if (!store::next_queued_org(db_, "")) break;
    apply_own([&](Transaction& tx) { workers_left_ = !workers_.give_out(tx); }, slices_in_share_);
  } while (may_serve_a_line());
}

/// Work that nobody waits for: a fault in it is logged, and spares the rest of the batch.
void Engine::apply_own(const std::function<void(Transaction&)>& work, std::int64_t slices) {
  state_.blamed_root = {};
  try {
    apply_in_savepoint(work, slices);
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

void Engine::apply_in_savepoint(const std::function<void(Transaction&)>& work,
                                std::int64_t slices) {
  db_.begin_savepoint();
  Transaction tx(state_, now_, slices * slice_);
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

  move_to_end(effects_.changes, effects.changes);
  for (const BudgetKey budget : effects.freed_slots) lines_.slot_freed(budget);
  for (const auto& [root, streak] : effects.backlogs) rotation_.add(root, streak);
  if (effects.limits_changed) lines_.wake_all();
}

void Engine::apply_operation(Operation operation) {
  std::exception_ptr error;
  try {
    apply_in_savepoint(operation.apply);
  } catch (const StorageError&) {
    operations_.push_front(std::move(operation));
    throw;
  } catch (...) {
    error = std::current_exception();
  }
  answers_.push_back({std::move(operation), error});
}

bool Engine::may_serve_a_line() const {
  return work_on_lines_ < slices_in_share_ * slice_ &&
         lines_.next_due().value_or(Instant::max()) <= now_.instant;
}

/// In the transaction that freed the slot, as far as the lines' share of it lasts.
void Engine::serve_waiters() {
  while (may_serve_a_line()) {
    const std::int64_t before = db_.work_done();
    if (const auto line = lines_.take_due(db_, now_.instant)) serve_line(*line);
    work_on_lines_ += db_.work_done() - before;
  }
}

void Engine::serve_line(const WaitingLine& line) try {
  apply_in_savepoint([&](Transaction& tx) { serve_first_in_line(tx, line); });
} catch (const StorageError&) {
  throw;
} catch (const std::exception& cause) {
  apply_own([&](Transaction& tx) { fail_first_in_line(tx, line, cause); });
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
  lines_.wake_all();  // The run that one waits behind may never have existed.
  rotation_ = {};
  timers_seen_until_.reset();
  next_timer_ = Instant{};
  next_extension_ = WallTime{};
  for (; !answers_.empty(); answers_.pop_back()) {
    operations_.push_front(std::move(answers_.back().operation));
  }
  try {
    db_.roll_back();
    db_.checkpoint();
  } catch (const StorageError& again) {
    log_event("storage_error", {{"message", again.what()}});
  }
}

void Engine::refuse_batch(const StorageError& error) {
  const auto refusal = std::make_exception_ptr(unavailable(
      fmt::format("flowd cannot write to {}: {}. Free space or repair the disk, then try again",
                  state_.home, error.what())));
  for (Operation& operation : operations_) answers_.push_back({std::move(operation), refusal});
  operations_.clear();
  std::erase_if(events_, [](const ExecutorEvent& event) {
    return std::holds_alternative<OutputAvailable>(event);
  });
  resting_until_ = time_.now().instant + kRestAfterFault;
}

/// Actions go first: whoever hears that a run has ended finds its sandbox gone.
void Engine::perform_effects() {
  Effects effects = std::exchange(effects_, {});
  perform(state_, std::move(effects.actions));
  changes_.publish(effects.changes);
  for (Answer& answer : std::exchange(answers_, {})) {
    if (answer.operation.done) answer.operation.done(std::move(answer.error));
  }
}

}  // namespace flow

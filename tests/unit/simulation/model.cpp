#include "tests/unit/simulation/model.hpp"

#include <algorithm>

namespace flow::test {
namespace {

constexpr Duration kLongestWaitForRetry = std::chrono::minutes(10);

bool is_under_way(Phase phase) { return phase <= Phase::kGroup || phase == Phase::kAwaitingPlace; }

bool is_timed_wait(Phase phase) {
  return phase == Phase::kSleeping || phase == Phase::kPaused || phase == Phase::kApproval;
}

}  // namespace

void Model::observe(const Entry& entry) {
  position_ = entry.position;
  ++tally_[entry.what];
  if (entry.what == "new run") add_run(entry);
  if (entry.what == "run") change_run(entry);
  if (entry.what == "new step") add_step(entry);
  if (entry.what == "step") change_step(entry);
  if (entry.what == "new attempt") add_attempt(entry);
  if (entry.what == "attempt") close_attempt(entry);
  if (entry.what == "once") promise(once_.insert(entry.name).second, "A repeat", entry.name);
  if (entry.what == "refused firing") {
    const Claim claim{position_, entry.owner, entry.org, std::size_t(entry.number), "b"};
    promise(!fits(claim), "A trigger's run fits, and is refused");
    promise(plans_.flows.at(claim.plan).policy == "refuse",
            "A firing is refused against its policy");
  }
  if (entry.what == "run ending" || entry.what == "makes way") runs_.at(entry.key).is_ending = true;
  if (entry.what == "request failed")
    promise(entry.detail.contains("pruned"), "A request fails", entry.detail);
}

Model::Use Model::use_of(const Claim& claim) const {
  const FlowPlan& limits = plans_.flows.at(claim.plan);
  Use use;
  int in_window = 0;
  for (const auto& [key, run] : runs_) {
    const bool counts = run.claim.flow == claim.flow && run.claim.org == claim.org &&
                        (!limits.split_by_target || same_budget(run.claim, claim));
    if (!counts || run.parent != 0 || run.claim.position > claim.position) continue;
    const Duration age = machine_.elapsed - run.created;
    if (age < limits.cooldown) use.held_by_time = true;
    if (age < limits.window && ++in_window == limits.max_in_window) use.held_by_time = true;
    if (run.end_position && *run.end_position <= claim.position) {
      use.last_end = std::max(use.last_end, *run.end_position);
      continue;
    }
    ++use.in_flight;
    if (!run.is_ending) ++use.staying;
  }
  return use;
}

bool Model::fits(const Claim& claim) const {
  const Use use = use_of(claim);
  const int most = plans_.flows.at(claim.plan).max_concurrent;
  return !use.held_by_time && (most == 0 || use.in_flight < most);
}

bool Model::same_budget(const Claim& one, const Claim& other) const {
  const auto split = [&](const Claim& claim) {
    return plans_.flows.at(claim.plan).split_by_target ? claim.target : "";
  };
  return one.flow == other.flow && one.org == other.org && split(one) == split(other);
}

void Model::add_run(const Entry& entry) {
  const Claim claim = claim_of(entry);
  if (entry.parent == 0) {
    promise(fits(claim), "A run limit is exceeded", entry.name);
  } else {
    ++runs_.at(entry.parent).open_parts;
  }
  runs_[entry.key] = {entry.name, claim, entry.parent, machine_.elapsed};
}

void Model::change_run(const Entry& entry) {
  Run& run = runs_.at(entry.key);
  promise(!run.end_position, "A run changes after its end", run.id);
  run.status = static_cast<RunStatus>(entry.state);
  ++tally_["status " + std::to_string(entry.state)];
  if (!has_ended(run.status)) return;
  ++tally_["by " + entry.detail];
  run.end_position = position_;
  if (run.parent != 0) --runs_.at(run.parent).open_parts;
  promise(run.open_parts == 0, "A run ends before its steps or children", run.id);
  check_outcome(run, static_cast<CancelLevel>(entry.number) == CancelLevel::kForced);
}

void Model::check_outcome(const Run& run, bool forced) const {
  bool failed = false;
  bool cleaned_up = forced || !plans_.flows.at(run.claim.plan).has_finally;
  for (const std::int64_t key : run.steps) {
    const Step& step = steps_.at(key);
    const bool excused = step.plan->may_fail && step.error != "PauseTimeoutError";
    failed = failed || (step.phase == Phase::kFailed && !excused);
    cleaned_up = cleaned_up || step.plan->in_finally;
  }
  promise(cleaned_up, "A run ends without its `finally`", run.id);
  promise(run.status == RunStatus::kCancelled || failed == (run.status == RunStatus::kFailed),
          "A run's status contradicts its steps", run.id);
}

void Model::add_step(const Entry& entry) {
  Run& run = runs_.at(entry.owner);
  promise(!run.end_position, "A run gains a step after its end", run.id);
  promise(entry.parent != 0 || run.open_parts == 0, "Top-level steps overlap", run.id);
  steps_[entry.key] = {entry.owner,
                       entry.parent,
                       entry.name,
                       entry.detail,
                       &plans_.step(entry.name),
                       static_cast<Phase>(entry.state)};
  (entry.parent == 0 ? run.steps : steps_.at(entry.parent).members).push_back(entry.key);
  open_steps_.insert(entry.key);
  ++run.open_parts;
  ++tally_["kind " + entry.detail];
}

void Model::change_step(const Entry& entry) {
  Step& step = steps_.at(entry.key);
  promise(!has_ended(step.phase), "A step changes after its end", step.name);
  step.cancelled = entry.number > 0;
  step.error = entry.detail;
  const Phase before = std::exchange(step.phase, static_cast<Phase>(entry.state));
  if (before == step.phase) return;
  const bool by_timer = before == Phase::kSleeping ? step.phase == Phase::kSucceeded
                                                   : step.error == "PauseTimeoutError";
  if (is_timed_wait(before) && by_timer) {
    promise(machine_.elapsed - step.since >= step.plan->wait, "A timer is early", step.name);
    ++tally_["timer"];
  }
  step.since = machine_.elapsed;
  if (!is_under_way(before) && is_under_way(step.phase) && step.parent != 0) check_start(step);
  if (!has_ended(step.phase)) return;
  promise(!step.attempt_open, "A step ends before its attempt", step.name);
  open_steps_.erase(entry.key);
  --runs_.at(step.run).open_parts;
}

void Model::check_start(const Step& step) const {
  const Step& group = steps_.at(step.parent);
  const bool is_item = group.kind == "for_each";
  promise(!group.cancelled, "A step starts in a cancelled group", step.name);
  int under_way = 0;
  for (const std::int64_t key : group.members) {
    const Step& member = steps_.at(key);
    if (is_under_way(member.phase)) ++under_way;
    const bool failed = member.phase == Phase::kFailed && !member.plan->may_fail;
    promise(!failed, "A step starts after a failure in its group", step.name);
    const bool needed =
        !is_item && member.name.substr(0, member.name.find('[')) == step.plan->needs;
    promise(!needed || has_ended(member.phase), "A step starts before what it needs", step.name);
  }
  const int cap = is_item ? group.plan->items_at_once : group.plan->members_at_once;
  promise(cap == 0 || under_way <= cap, "max_parallel is exceeded", group.name);
}

void Model::add_attempt(const Entry& entry) {
  Step& step = steps_.at(entry.owner);
  promise(!std::exchange(step.attempt_open, true), "Two attempts of a step overlap", step.name);
  promise(!step.cancelled, "A cancelled step is tried", step.name);
  if (entry.state != 0) commands_[{{entry.name}, AttemptKey{entry.key}}] = entry.owner;
  if (entry.number == 0) return;  // An `if`.
  promise(entry.number == ++step.attempts, "Attempts are misnumbered", step.name);
  promise(step.attempts <= step.plan->attempts, "A step has too many attempts", step.name);
}

void Model::close_attempt(const Entry& entry) {
  Step& step = steps_.at(entry.owner);
  promise(std::exchange(step.attempt_open, false), "An attempt changes after its end", step.name);
  const AttemptId id{{entry.name}, AttemptKey{entry.key}};
  commands_.erase(id);
  if (!entry.detail.empty()) ++tally_[entry.detail];
  if (entry.state != 0) return;  // A runner's.
  const auto result = machine_.results.find(id);
  const bool exited = result != machine_.results.end() && result->second.ending == Ending::kExited;
  promise(entry.number == (exited ? result->second.code : -1), "A result is lost", id.text());
}

void Model::check_processes() const {
  for (const Machine::Process& process : machine_.processes) {
    promise(commands_.contains(process.spec.id), "A process has no running attempt",
            process.spec.id.text());
  }
  for (const SandboxId& sandbox : machine_.leftovers) {
    for (const auto& [key, run] : runs_) {
      promise(run.id != sandbox.run.text || run.status == RunStatus::kRunning,
              "A run pauses or ends with a process left", run.id);
    }
  }
}

void Model::check_rest(std::int64_t workers) const {
  promise(commands_.size() == machine_.processes.size(), "A running attempt has no process");
  std::int64_t busy = 0;
  for (const Machine::Process& process : machine_.processes) {
    const Step& step = steps_.at(commands_.at(process.spec.id));
    promise(step.cancelled == process.cancelled, "A cancel is lost or misdirected", step.name);
    if (process.spec.executor == ExecutorKind::kLocal) ++busy;
  }
  promise(busy <= workers, "There are more attempts than workers");
  for (const std::int64_t key : open_steps_) {
    const Step& step = steps_.at(key);
    promise(step.phase != Phase::kQueued || busy == workers, "A worker idles", step.name);
    Duration longest = is_timed_wait(step.phase) ? step.plan->wait : Duration::zero();
    if (step.phase == Phase::kBackoff) longest = kLongestWaitForRetry;
    promise(longest == Duration::zero() || machine_.elapsed - step.since < longest,
            "A timer is late", step.name);
  }
}

}  // namespace flow::test

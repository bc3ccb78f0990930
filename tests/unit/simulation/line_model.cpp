#include "tests/unit/simulation/line_model.hpp"

#include <algorithm>

#include "tests/unit/simulation/dice.hpp"

namespace flow::test {
namespace {

constexpr Duration kPlaceIsKeptFor = std::chrono::seconds(3);

bool replaces_waiters(const FlowPlan& plan) {
  return plan.policy == "latest" || plan.policy == "cancel_older";
}

}  // namespace

void LineModel::observe(const Entry& entry) {
  if (entry.what == "joins line") join(entry);
  if (entry.what == "leaves line") leave(entry.name);
  if (entry.what == "new run" && entry.parent == 0) admit(entry);
  if (entry.what == "current version") follow_version(entry);
  if (entry.what == "superseded") superseded_.push_back(leaver_);
}

bool LineModel::share_line(const Waiter& waiter, const Claim& claim) const {
  return !waiter.debounced && !waiter.moved && model_.same_budget(waiter.claim, claim);
}

void LineModel::join(const Entry& entry) {
  const Waiter newcomer{.id = entry.name,
                        .claim = claim_of(entry),
                        .attached = (entry.state & 1) != 0,
                        .follows_current = (entry.state & 2) != 0,
                        .debounced = (entry.state & 4) != 0,
                        .since = machine_.elapsed};
  const FlowPlan& plan = plans_.flows.at(newcomer.claim.plan);
  const bool found_others = !superseded_.empty() || has_anyone_like(newcomer.claim);
  for (const Waiter& older : std::exchange(superseded_, {})) {
    promise(older.debounced == newcomer.debounced && (older.debounced || replaces_waiters(plan)),
            "A request is superseded against its policy", older.id);
    promise(older.moved || model_.same_budget(older.claim, newcomer.claim),
            "A request is superseded from another line", older.id);
  }
  if (!newcomer.debounced) {
    ++tally_["wait under " + plan.policy];
    promise(newcomer.attached || plan.policy != "refuse", "A request waits against its policy",
            newcomer.id);
    promise(found_others || !model_.fits(newcomer.claim), "A request fits, and waits", newcomer.id);
    const auto left_waiting = [&](const Waiter& older) {
      return share_line(older, newcomer.claim);
    };
    promise(!replaces_waiters(plan) || std::ranges::none_of(waiters_, left_waiting),
            "An older request is not superseded", newcomer.id);
  }
  waiters_.push_back(newcomer);
}

void LineModel::leave(const std::string& id) {
  const auto found = std::ranges::find(waiters_, id, &Waiter::id);
  promise(found != waiters_.end(), "A request leaves the line twice", id);
  leaver_ = *found;
  place_of_leaver_ = static_cast<std::size_t>(found - waiters_.begin());
  waiters_.erase(found);
}

void LineModel::admit(const Entry& entry) {
  const Claim claim = claim_of(entry);
  const bool waited = leaver_.id == entry.name;
  if (waited) {
    ++tally_[leaver_.debounced ? "debounced run" : "run after a wait"];
    promise(leaver_.claim.plan == claim.plan, "A request runs the wrong version", entry.name);
    promise(!leaver_.debounced || machine_.elapsed - leaver_.since >= kSimulatedDebounce,
            "A debounce is cut short", entry.name);
  }
  const bool in_line = waited && !leaver_.debounced;
  if (in_line ? leaver_.moved : !plans_.flows.at(claim.plan).has_limits()) return;
  for (const Waiter& other :
       std::span(waiters_).first(in_line ? place_of_leaver_ : waiters_.size())) {
    promise(!share_line(other, claim) || (other.may_be_absent && !in_line),
            "A request is overtaken", other.id);
  }
}

void LineModel::follow_version(const Entry& entry) {
  const auto plan = static_cast<std::size_t>(entry.number);
  for (Waiter& waiter : waiters_) {
    if (!waiter.follows_current || waiter.claim.flow != entry.owner) continue;
    const std::size_t before = std::exchange(waiter.claim.plan, plan);
    waiter.moved = waiter.moved ||
                   plans_.flows.at(before).split_by_target != plans_.flows.at(plan).split_by_target;
  }
}

void LineModel::check_turn() const {
  promise(superseded_.empty(), "A request is superseded by nobody");
}

void LineModel::check_rest() const {
  for (auto waiter = waiters_.begin(); waiter != waiters_.end(); ++waiter) {
    if (waiter->debounced) {
      promise(machine_.elapsed - waiter->since < kSimulatedDebounce, "A debounce is late",
              waiter->id);
      continue;
    }
    const auto may_be_ahead = [&](const Waiter& other) {
      const bool same_flow =
          other.claim.flow == waiter->claim.flow && other.claim.org == waiter->claim.org;
      return same_flow && !other.debounced &&
             (other.moved || waiter->moved || share_line(other, waiter->claim));
    };
    if (std::none_of(waiters_.begin(), waiter, may_be_ahead)) check_first(*waiter);
  }
}

void LineModel::check_first(const Waiter& first) const {
  if (first.may_be_absent && machine_.elapsed - daemon_start_ < kPlaceIsKeptFor) return;
  Claim claim = first.claim;
  claim.position = model_.position();
  promise(!model_.fits(claim), "The first in line fits, and still waits", first.id);
  const Model::Use use = model_.use_of(claim);
  const FlowPlan& plan = plans_.flows.at(claim.plan);
  if (plan.policy != "cancel_older" || use.held_by_time) return;
  promise(use.staying < use.in_flight, "No run in its way is cancelled", first.id);
  // It makes room for itself when it joins, and whenever a slot is freed. Only a version with no
  // limit or another `key` can start a run in between, which is newer than the waiter.
  claim.position = std::max(first.claim.position, use.last_end);
  promise(model_.use_of(claim).staying < plan.max_concurrent,
          "Too few runs in its way are cancelled", first.id);
}

void LineModel::note_restart() {
  daemon_start_ = machine_.elapsed;
  for (Waiter& waiter : waiters_) waiter.may_be_absent = waiter.attached;
}

void LineModel::note_departure(const std::string& id) {
  const auto found = std::ranges::find(waiters_, id, &Waiter::id);
  if (found != waiters_.end()) found->may_be_absent = true;
}

bool LineModel::is_waiting(const std::string& id) const {
  return std::ranges::contains(waiters_, id, &Waiter::id);
}

bool LineModel::has_anyone_like(const Claim& claim) const {
  return std::ranges::any_of(waiters_, [&](const Waiter& waiter) {
    return waiter.claim.flow == claim.flow && (waiter.moved || share_line(waiter, claim));
  });
}

std::vector<std::string> LineModel::waiting() const {
  std::vector<std::string> ids;
  ids.reserve(waiters_.size());
  for (const Waiter& waiter : waiters_) ids.push_back(waiter.id);
  return ids;
}

}  // namespace flow::test

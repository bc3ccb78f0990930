#include "daemon/engine/changes.hpp"

namespace flow {

Watch::Watch(Changes& changes, RunKey run, Detail detail)
    : changes_(changes), run_(run), detail_(detail) {
  const std::scoped_lock lock(changes_.mutex_);
  changes_.watches_.emplace(run_, this);
}

Watch::Watch(Changes& changes, std::string org) : changes_(changes), org_(std::move(org)) {
  const std::scoped_lock lock(changes_.mutex_);
  changes_.watches_.emplace(run_, this);
}

Watch::~Watch() {
  const std::scoped_lock lock(changes_.mutex_);
  changes_.watches_.erase({run_, this});
}

Unseen Watch::take() {
  const std::scoped_lock lock(changes_.mutex_);
  if (std::exchange(woken_, false)) waker_.clear();
  return std::exchange(unseen_, {});
}

void Watch::note(const RunChange& change) {
  if (change.lineage.empty()) {
    // Every organization sees the shared flows.
    const bool seen = change.org == org_ || change.org == "shared";
    if (seen && !std::exchange(woken_, true)) waker_.wake();
    return;
  }
  const RunKey changed = change.lineage.front();
  if (!is_set(run_)) {
    if (change.org != org_ || (!change.run_changed && change.steps.empty())) return;
    unseen_.runs.emplace(changed, change.id);
  } else if (detail_ == Detail::kEverything) {
    if (change.run_changed) unseen_.runs.emplace(changed, change.id);
    unseen_.steps.insert(change.steps.begin(), change.steps.end());
    unseen_.grown_logs.insert(change.grown_logs.begin(), change.grown_logs.end());
  }
  unseen_.ended = unseen_.ended || (change.ended && changed == run_);
  const bool wanted = detail_ == Detail::kEverything || unseen_.ended;
  if (wanted && !std::exchange(woken_, true)) waker_.wake();
}

void Changes::publish(const std::vector<RunChange>& changes) {
  const std::scoped_lock lock(mutex_);
  const auto tell = [&](RunKey watched, const RunChange& change) {
    for (auto entry = watches_.lower_bound({watched, nullptr});
         entry != watches_.end() && entry->first == watched; ++entry) {
      entry->second->note(change);
    }
  };
  for (const RunChange& change : changes) {
    tell(RunKey{}, change);
    for (const RunKey watched : change.lineage) tell(watched, change);
  }
}

}  // namespace flow

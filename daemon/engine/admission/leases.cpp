#include "daemon/engine/admission/leases.hpp"

#include <utility>

namespace flow {

void Leases::add(Lease lease, bool may_run) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[lease.attempt];
  entry.lease = std::move(lease);
  entry.may_run = may_run;
  end_at(entry, clock_.uptime() + entry.lease.terms.held_for());
}

void Leases::end_at(Entry& entry, Duration time) {
  by_end_.erase({std::exchange(entry.ends, time), entry.lease.attempt});
  by_end_.emplace(time, entry.lease.attempt);
}

bool Leases::cancel(const AttemptId& id, bool force) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return false;
  Entry& entry = found->second;
  entry.cancelled = true;
  entry.forced = entry.forced || force;
  if (!entry.may_run) end_at(entry, Duration::zero());
  return true;
}

bool Leases::forget(const AttemptId& id) {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.extract(id);
  if (entry) by_end_.erase({entry.mapped().ends, id});
  return !entry.empty();
}

std::optional<RenewalView> Leases::renew(const AttemptId& id, const std::string& org,
                                         const std::string& holder) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return std::nullopt;
  Entry& entry = found->second;
  if (entry.lease.org != org || entry.lease.holder != holder) return std::nullopt;
  if (entry.cancelled && !entry.may_run) return std::nullopt;
  entry.may_run = true;
  entry.renewed = clock_.uptime();
  end_at(entry, *entry.renewed + entry.lease.terms.held_for());
  return RenewalView{entry.lease.fence, entry.cancelled, entry.forced};
}

bool Leases::is_held_by(const AttemptId& id, const std::string& org,
                        const std::string& holder) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(id);
  return found != entries_.end() && found->second.lease.org == org &&
         found->second.lease.holder == holder;
}

std::vector<AttemptEnded> Leases::take_ended() {
  const std::scoped_lock lock(mutex_);
  std::vector<AttemptEnded> ended;
  while (!by_end_.empty() && by_end_.begin()->first <= clock_.uptime()) {
    const AttemptId id = std::move(by_end_.extract(by_end_.begin()).value().second);
    const Entry entry = std::move(entries_.extract(id).mapped());
    ended.push_back({id,
                     {.ending = Ending::kLost,
                      .detail = entry.may_run ? "Its runner stopped renewing its lease"
                                              : "Its runner never confirmed its lease"}});
  }
  return ended;
}

std::optional<Duration> Leases::next_end() const {
  const std::scoped_lock lock(mutex_);
  return by_end_.empty() ? std::nullopt : std::optional(by_end_.begin()->first);
}

std::vector<Leases::State> Leases::list(const std::string& org) const {
  const std::scoped_lock lock(mutex_);
  const Duration now = clock_.uptime();
  std::vector<State> states;
  for (const auto& [id, entry] : entries_) {
    if (entry.lease.org != org) continue;
    states.push_back({entry.lease, entry.renewed.transform([&](Duration at) { return now - at; }),
                      entry.ends - now});
  }
  return states;
}

}  // namespace flow

#include "daemon/executors/hosted/hosts.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <system_error>

#include "shared/os/program.hpp"
#include "shared/protocol/host_link.hpp"
#include "shared/supervisor/channel.hpp"

namespace flow {
namespace {

/// A fork costs more than a short command, so of many attempts that start together most get a
/// supervisor that has finished. While those come back more often than the host could fork, and
/// are enough to keep the machine busy during a commit, it is asked for no more.
constexpr std::size_t kMostAskedOfHost = 4;
constexpr Duration kTimeToFork{1};
constexpr std::size_t kSupervisorsForEachCore = 4;
constexpr std::size_t kMostIdleOfHost = 32;

/// No call waits for a lock without taking a thread. This lasts only while a host that lives has
/// no link, as after the daemon's restart.
constexpr Duration kPresenceLookInterval{100};
constexpr Duration kRestAfterHostShortage{100};

}  // namespace

Hosts::Hosts(Home home) : home_(std::move(home)) { poller_.add(timers_.fd()); }

void Hosts::enrol(HostId id, Fd link) {
  const std::scoped_lock lock(mutex_);
  poller_.add(link.get());
  Host& host = hosts_[id];
  unlink(host);
  by_link_[link.get()] = id;
  host.link = std::move(link);
  changed_.insert(id);
  if (!host.waiting.empty()) timers_.post([] {});
}

void Hosts::unlink(Host& host) {
  if (by_link_.erase(host.link.get()) != 0) poller_.remove(host.link.get());
  host.link.reset();
  host.asked = 0;
}

void Hosts::watch(HostId id, const RunId& run) {
  const std::scoped_lock lock(mutex_);
  hosts_[id].run = run;
  seek(id, {});
}

void Hosts::add_waiting(HostId id, const AttemptId& attempt) {
  const std::scoped_lock lock(mutex_);
  hosts_[id].waiting.push_back(attempt);
  changed_.insert(id);
  seek(id, {});
}

std::optional<Hosts::Loan> Hosts::next(bool for_busy_hosts) {
  const std::scoped_lock lock(mutex_);
  auto each = changed_.upper_bound(last_served_);
  for (std::size_t left = changed_.size(); left > 0; --left) {
    if (each == changed_.end()) each = changed_.begin();
    const auto found = hosts_.find(*each);
    const bool is_linked = found != hosts_.end() && found->second.link;
    if (is_linked && !for_busy_hosts && found->second.lent > 0) {
      ++each;
    } else if (auto loan = is_linked ? lend(found->first, found->second) : std::nullopt) {
      last_served_ = found->first;
      return loan;
    } else {
      each = changed_.erase(each);
    }
  }
  return std::nullopt;
}

std::optional<Hosts::Loan> Hosts::lend(HostId id, Host& host) {
  if (host.waiting.empty()) return std::nullopt;
  if (host.idle.empty()) read_link(id);
  if (!host.waiting.empty() && !host.idle.empty()) {
    Loan loan{id, std::move(host.waiting.front()), std::move(host.idle.back())};
    host.waiting.pop_front();
    host.idle.pop_back();
    ++host.lent;
    return loan;
  }
  if (host.lent >= kSupervisorsForEachCore * core_count() &&
      steady_now() < host.last_return + kTimeToFork)
    rest(id, host, kTimeToFork);
  const std::size_t wanted = host.resting ? 0 : std::min(host.waiting.size(), kMostAskedOfHost);
  while (host.asked < wanted && send_message(host.link.get(), MessageKind::kWanted)) ++host.asked;
  return std::nullopt;
}

void Hosts::give_back(HostId id, Fd channel) {
  const std::scoped_lock lock(mutex_);
  const auto found = hosts_.find(id);
  if (found == hosts_.end()) return;
  Host& host = found->second;
  if (host.lent > 0) --host.lent;
  if (channel) host.last_return = steady_now();
  if (channel && host.idle.size() < kMostIdleOfHost) host.idle.push_back(std::move(channel));
  changed_.insert(id);
}

bool Hosts::note_shortage(HostId id) {
  const std::scoped_lock lock(mutex_);
  const auto found = hosts_.find(id);
  if (found == hosts_.end()) return false;
  found->second.idle.clear();
  rest(id, found->second, kRestAfterHostShortage);
  return found->second.lent > 1;
}

void Hosts::dismiss(HostId id) {
  const std::scoped_lock lock(mutex_);
  const auto found = hosts_.find(id);
  if (found == hosts_.end()) return;
  found->second.idle.clear();
  found->second.run.reset();
}

void Hosts::attend() {
  const std::scoped_lock lock(mutex_);
  for (const int fd : poller_.ready()) {
    if (fd == timers_.fd()) timers_.run_sequels();
    if (const auto link = by_link_.find(fd); link != by_link_.end()) read_link(link->second);
  }
}

Hosts::News Hosts::take_news() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(news_, {});
}

void Hosts::read_link(HostId id) {
  Host& host = hosts_.at(id);
  Message message = receive_message(host.link.get(), MSG_DONTWAIT);
  if (message.kind == MessageKind::kNothing) return;
  if (message.kind == MessageKind::kClosed) {
    unlink(host);
    if (host.run || !host.waiting.empty() || host.being_sought) return seek(id, {});
    hosts_.erase(id);  // Nothing depends on whether it lives.
    return;
  }
  if (host.asked > 0) --host.asked;
  changed_.insert(id);
  if (message.kind == MessageKind::kOffer) return accept_offer(id, host, std::move(message.file));
  accept_refusal(id, host, std::move(message.body));
}

void Hosts::accept_offer(HostId id, Host& host, Fd channel) {
  // With too few descriptors here, the attempt waits for one that has a supervisor to end.
  if (!channel || (host.lent > 0 && is_reserved(channel)))
    return rest(id, host, kRestAfterHostShortage);
  host.idle.push_back(std::move(channel));
}

void Hosts::accept_refusal(HostId id, Host& host, std::string cause) {
  if (host.lent > 0 || !host.idle.empty()) return rest(id, host, kRestAfterHostShortage);
  // Nothing of its own will make room, and its run must not keep a slot.
  if (host.waiting.empty()) return;
  news_.failed.emplace_back(std::move(host.waiting.front()), std::move(cause));
  host.waiting.pop_front();
  timers_.post([] {});
}

void Hosts::rest(HostId id, Host& host, Duration time) {
  if (std::exchange(host.resting, true)) return;
  const auto wake = [this, id] {
    if (const auto found = hosts_.find(id); found != hosts_.end()) found->second.resting = false;
    changed_.insert(id);
  };
  timers_.post(wake, time);
}

void Hosts::seek(HostId id, Duration delay) {
  Host& host = hosts_.at(id);
  if (host.link || std::exchange(host.being_sought, true)) return;
  timers_.post([this, id] { settle_presence(id); }, delay);
}

void Hosts::settle_presence(HostId id) {
  Host& host = hosts_.at(id);
  host.being_sought = false;
  try {
    if (host.link || is_present(home_, id)) return seek(id, kPresenceLookInterval);
  } catch (const std::system_error&) {
    return seek(id, kPresenceLookInterval);
  }
  if (host.run) news_.left.push_back({std::move(*host.run)});
  news_.stranded.append_range(host.waiting);
  hosts_.erase(id);
}

}  // namespace flow

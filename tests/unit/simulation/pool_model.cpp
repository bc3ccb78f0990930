#include "tests/unit/simulation/pool_model.hpp"

#include <algorithm>

#include "tests/unit/simulation/dice.hpp"

namespace flow::test {

void PoolModel::observe(const Entry& entry) {
  if (entry.what == "pool size") return resize(entry);
  if (entry.what == "new step" && entry.detail == "run" && plans_.step(entry.name).pooled)
    users_[entry.key] = {.org = entry.org, .room = pools_[entry.org].size};
  const bool of_attempt = entry.what == "new attempt" || entry.what == "attempt";
  const auto found = users_.find(of_attempt ? entry.owner : entry.key);
  if (found == users_.end()) return;
  User& user = found->second;
  Pool& pool = pools_[user.org];
  if (entry.what == "new attempt" && entry.number > 0) start_attempt(user, entry);
  if (entry.what == "attempt") user = {.org = user.org, .phase = user.phase, .room = pool.size};
  if (entry.what == "awaits place") pool.line.push_back(entry.key);
  if (entry.what == "takes place") {
    promise(pool.line.empty() || pool.line.front() == entry.key, "A step is overtaken in a pool");
    std::erase(pool.line, entry.key);
  }
  if (entry.what != "step") return;
  user.phase = static_cast<Phase>(entry.state);
  if (!has_ended(user.phase)) return;
  std::erase(pool.line, entry.key);
  users_.erase(found);
}

void PoolModel::resize(const Entry& entry) {
  pools_[entry.org].size = entry.number;
  for (auto& [key, user] : users_) {
    if (user.org == entry.org) user.room = std::max(user.room, entry.number);
  }
}

void PoolModel::start_attempt(User& user, const Entry& entry) {
  user.running = true;
  std::int64_t running = 0;
  std::int64_t room = 0;
  for (const auto& [key, other] : users_) {
    if (other.org != user.org || !other.running) continue;
    ++running;
    room = std::max(room, other.room);
  }
  promise(running <= room, "A pool is exceeded", entry.name);
}

void PoolModel::check_rest() const {
  for (const auto& [org, pool] : pools_) {
    const auto count = [&](auto counts) {
      return std::ranges::count_if(users_, [&](const auto& entry) {
        return entry.second.org == org && counts(entry.second.phase);
      });
    };
    const auto waiting = count([](Phase phase) { return phase == Phase::kAwaitingPlace; });
    const auto busy = count([](Phase phase) { return phase <= Phase::kHeld; });
    promise(waiting == 0 || busy >= pool.size, "A place in a pool idles", org);
  }
}

}  // namespace flow::test

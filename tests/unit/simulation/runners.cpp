#include "tests/unit/simulation/runners.hpp"

#include <algorithm>

#include "tests/unit/simulation/dice.hpp"

namespace flow::test {
namespace {

constexpr Duration kRunnerRenewsAfter = std::chrono::seconds(10);
constexpr Duration kRunnerKillsAfter = std::chrono::seconds(45);
constexpr Duration kSlotReturnsAfter = std::chrono::seconds(48);

}  // namespace

void Runners::observe(const Entry& entry) {
  const AttemptId attempt{{entry.name}, AttemptKey{entry.key}};
  if (entry.what == "lease") {
    promise(entry.number > std::exchange(fence_, entry.number), "A fence does not grow",
            attempt.text());
    all.push_back({attempt, entry.org, machine_.elapsed});
  }
  const auto runner = std::ranges::find(all, attempt, &Runner::attempt);
  if (entry.what != "attempt" || runner == all.end()) return;
  promise(!is_running(*runner), "A lease ends while its command runs", attempt.text());
  if (runner->renewed) ++tally_[runner->finished ? "lease given back" : "lease expired"];
  all.erase(runner);
}

bool Runners::is_running(const Runner& runner) const {
  return runner.renewed && !runner.finished &&
         machine_.elapsed < *runner.renewed + kRunnerKillsAfter;
}

void Runners::renew(Leases& leases) {
  for (Runner& runner : all) {
    if (runner.renewed && !is_running(runner)) runner.cut_off = true;
    if (runner.cut_off) continue;
    const auto renewal = leases.renew(runner.attempt, runner.org, kHolder);
    promise(renewal || !runner.renewed, "A running command's renewal is refused",
            runner.attempt.text());
    runner.cut_off = !renewal;
    if (!renewal) continue;
    runner.renewed = machine_.elapsed;
    runner.told_to_stop = renewal->cancelled;
  }
}

Duration Runners::time_to_renewal() const {
  const bool any = std::ranges::contains(all, false, &Runner::cut_off);
  return any ? kRunnerRenewsAfter : Duration::max();
}

void Runners::check_rest() const {
  for (const Runner& runner : all) {
    const Duration last = std::max(runner.renewed.value_or(runner.granted), daemon_start_);
    promise(machine_.elapsed - last < kSlotReturnsAfter, "A dead runner keeps its slot",
            runner.attempt.text());
  }
}

}  // namespace flow::test

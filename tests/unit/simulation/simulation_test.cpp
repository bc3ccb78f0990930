// FLOW_SIMULATION_SEEDS=N tries N seeds, from FLOW_SIMULATION_SEED on. One seed alone tells its
// story.
#include "tests/unit/simulation/simulation.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <iostream>

namespace flow::test {
namespace {

std::uint64_t simulation_setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

}  // namespace

TEST_CASE("random histories with crashes and storage faults break no promise") {
  const std::uint64_t first = simulation_setting("FLOW_SIMULATION_SEED", 1);
  const std::uint64_t count = simulation_setting("FLOW_SIMULATION_SEEDS", 300);
  Tally tally;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Story story = simulate(seed, tally);
    if (count == 1) std::cout << story.moves;
    CHECK_MESSAGE(story.broken_promise.empty(), story.broken_promise,
                  " (FLOW_SIMULATION_SEEDS=1 FLOW_SIMULATION_SEED=", seed, " replays it)");
  }
  for (const auto& [what, times] : tally) std::cout << what << ": " << times << "; ";
  std::cout << '\n';
}

TEST_CASE("a few histories reach every entry point, kind of step, status and fault") {
  std::vector<std::string> unseen{"by cli",
                                  "by api",
                                  "by retry",
                                  "by child",
                                  "by schedule",
                                  "by event",
                                  "by webhook",
                                  "kind run",
                                  "kind parallel",
                                  "kind for_each",
                                  "kind flow",
                                  "kind approval",
                                  "kind pause",
                                  "kind sleep",
                                  "status 1",
                                  "status 2",
                                  "status 3",
                                  "status 4",
                                  "status 5",
                                  "status 6",
                                  "refusal",
                                  "refused firing",
                                  "wait under refuse",
                                  "wait under queue",
                                  "wait under latest",
                                  "wait under cancel_older",
                                  "run after a wait",
                                  "debounced run",
                                  "superseded",
                                  "makes way",
                                  "awaits place",
                                  "lease given back",
                                  "lease expired",
                                  "timer",
                                  "crash",
                                  "reboot",
                                  "a caller dies",
                                  "clock step",
                                  "storage fault",
                                  "answer 503",
                                  "AttemptLostError",
                                  "StepTimeoutError",
                                  "SandboxExpiredError"};
  Tally tally;
  for (std::uint64_t seed = 1; seed <= 30 && !unseen.empty(); ++seed) {
    simulate(seed, tally);
    std::erase_if(unseen, [&](const std::string& what) { return tally.contains(what); });
  }
  for (const std::string& what : unseen) FAIL_CHECK("never reached: ", what);
  CHECK(unseen.empty());
}

TEST_CASE("a seed gives the same history each time") {
  for (const std::uint64_t seed : {7, 8}) {
    Tally once;
    Tally again;
    CHECK(simulate(seed, once).moves == simulate(seed, again).moves);
    CHECK(once == again);
  }
}

}  // namespace flow::test

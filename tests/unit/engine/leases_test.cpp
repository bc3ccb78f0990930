#include "daemon/engine/steps/command.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {

using namespace std::chrono_literals;

namespace {

struct LeaseRig : EngineRig {
  static constexpr LeaseTerms kTerms{30s};

  LeaseRig() {
    apply("{run_limits: {max_concurrent_runs: 1, on_limit: queue}, steps: [{run: x}]}");
  }

  RunId lease() { return start("flow", {.runner = {"host", "holder", kTerms.length.count()}}); }

  AttemptId attempt_of(const RunId& run) {
    return {run, step(run, "step1")["attempts"].back()["id"].get<AttemptKey>()};
  }

  std::optional<RenewalView> renew(const RunId& run, const std::string& holder = "holder") {
    return engine().leases().renew(attempt_of(run), org, holder);
  }
};

}  // namespace

TEST_CASE("a runner's times outlast any outage of a lease's length, and come before the server's") {
  for (const LeaseTerms terms : {LeaseTerms{LeaseTerms::kShortest}, {}, {LeaseTerms::kLongest}}) {
    CHECK(terms.renew_every() + terms.length + terms.try_again_every() < terms.stop_after());
    CHECK(terms.stop_after() < terms.kill_after());
    CHECK(terms.kill_after() * 105 / 100 < terms.held_for());
  }
}

TEST_CASE_FIXTURE(LeaseRig, "a lease lasts from its last renewal, or from a restart") {
  const RunId holder = lease();
  const RunId next = lease();
  const std::int64_t fence = renew(holder)->fence;
  advance(kTerms.held_for() - 1ms);
  CHECK(renew(holder));
  advance(kTerms.held_for() - 1ms);
  CHECK(!renew(holder, "another"));
  restart();
  advance(kTerms.held_for() - 1ms);
  CHECK(status(next) == "QUEUED");
  clock.wall_time -= 24h;
  advance(1ms);
  CHECK(show(holder)["error"]["type"] == "AttemptLostError");
  CHECK(!renew(holder));
  CHECK(renew(next)->fence > fence);
  CHECK(executor.started.empty());
}

TEST_CASE_FIXTURE(LeaseRig, "a cancel frees a slot at once only where no command can have begun") {
  const RunId untaken = lease();
  const RunId taken = lease();
  cancel(untaken);
  CHECK(status(untaken) == "CANCELLED");
  CHECK(!renew(taken)->cancelled);
  cancel(taken);
  cancel(taken);
  restart();
  CHECK(status(taken) == "RUNNING");
  CHECK(renew(taken)->forced);
  const AttemptEnded report{attempt_of(taken), {.ending = Ending::kCancelled}};
  commit([&](Transaction& tx) { end_leased_attempt(tx, report, false); });
  CHECK(status(taken) == "CANCELLED");
}

}  // namespace flow::test

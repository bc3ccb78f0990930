#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "daemon/stats/report.hpp"
#include "daemon/stats/summarizer.hpp"
#include "daemon/store/pruning.hpp"
#include "daemon/store/readers.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {
namespace {

using namespace std::chrono_literals;

class StatsRig : public EngineRig {
 public:
  StatsRig() { engine().add(summarizer_); }

  RunsToSum read_unsummed() {
    return commit([](Transaction& tx) {
      RunsToSum next = store::next_runs_to_sum(tx.db);
      store::add_stored_summaries(tx.db, next.summaries);
      return next;
    });
  }

  void save(const RunsToSum& summed) {
    commit([&](Transaction& tx) { store::save_summaries(tx.db, summed); });
  }

  Json stats(Duration since = 24h) {
    return commit([&](Transaction& tx) -> Json {
      return report_stats(tx.db, {org, flows_open_to(tx.db, org), tx.now.wall, since},
                          store::next_runs_to_sum(tx.db).summaries);
    })["flows"];
  }

 private:
  Readers readers_{home().database()};
  Summarizer summarizer_{engine(), readers_};
};

TEST_CASE("percentiles are within 5% of the exact ones, also after storing") {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed)
  std::vector<std::int64_t> times;
  TimeSpread merged;
  for (int part = 0; part < 10; ++part) {
    TimeSpread spread;
    for (int count = 0; count < 100; ++count) {
      times.push_back(static_cast<std::int64_t>(std::lognormal_distribution(8.0, 2.0)(random)));
      spread.add(Duration(times.back()));
    }
    merged.add(TimeSpread::decode(spread.encode()));
  }
  std::ranges::sort(times);
  for (const int percent : {50, 95}) {
    const std::int64_t exact = times.at(static_cast<std::size_t>(percent) * 10 - 1);
    CHECK(std::abs(merged.percentile(percent).value().count() - exact) <= exact / 20);
  }
}

TEST_CASE("stats count outcomes, times and retries, the same before and after summing") {
  StatsRig rig;
  for (const int failures : {0, 1, 2}) {
    rig.start("retry: {attempts: 2, backoff_seconds: 1}\nsteps: [{name: a, run: x}]");
    for (int attempt = 0; attempt < std::min(failures + 1, 2); ++attempt) {
      rig.advance(10s);
      rig.end("a", {.code = attempt < failures ? 1 : 0});
      rig.advance(1s);
    }
    rig.advance(1h);
  }
  const Json before = rig.stats();
  rig.save(rig.read_unsummed());
  CHECK(rig.stats() == before);
  for (const Json& tally : {before[0], before[0]["steps"][0]}) {
    CHECK(tally["succeeded"] == 2);
    CHECK(tally["failed"] == 1);
    CHECK(tally["passed_on_retry"] == 1);
    CHECK(tally["median_ms"] == 10'000);
    CHECK(tally["p95_ms"] == 21'000);
    CHECK(tally["points"].size() == 3);
  }
  CHECK(rig.stats(1h)[0]["succeeded"] == 0);
  CHECK(rig.stats(720h)[0]["points"].size() == 1);

  rig.commit([](Transaction& tx) {
    for (const SummaryKey& key : store::stale_summaries(tx.db, {.until = tx.now.wall - 3h}))
      store::delete_summary(tx.db, key);
  });
  CHECK(rig.stats()[0]["steps"][0]["succeeded"] == 1);
}

TEST_CASE("a run is counted once, whenever it ends around the summing") {
  StatsRig rig;
  for (int count = 0; count < 3; ++count) rig.start("steps: [{run: x}]");
  rig.end();
  const RunsToSum read = rig.read_unsummed();
  rig.end();
  rig.save(read);
  rig.end();
  for (int round = 0; round < 2; ++round) {
    CHECK(rig.stats()[0]["succeeded"] == 3);
    rig.save(rig.read_unsummed());
  }
  CHECK(rig.read_unsummed().summaries.empty());
}

}  // namespace
}  // namespace flow::test

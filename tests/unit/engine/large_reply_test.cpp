#include <set>

#include "daemon/api/run_lookup.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/api/stream_cursor.hpp"
#include "daemon/engine/flows/catalog.hpp"
#include "daemon/engine/steps/group_output.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/step_pages.hpp"
#include "daemon/store/steps.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {
namespace {

/// Two groups inside a third, a step that waits for ever and one that is never reached. A second
/// such run leaves gaps between the first one's keys.
RunId start_wide_run(EngineRig& rig, std::size_t items) {
  const Json each{{"for_each", "${{ input.items }}"}, {"run", "x"}};
  const Json flow{
      {"steps", {{{"parallel", {each, each}}}, {{"sleep_seconds", 3600}}, {{"run", "x"}}}}};
  const RunId run =
      rig.start(flow.dump(), EngineRig::with_input({{"items", std::vector<int>(items)}}));
  rig.start(flow.dump(), EngineRig::with_input({{"items", {1, 2}}}));
  while (!rig.executor.running.empty()) {
    rig.clock.pass(Duration(1));
    while (!rig.executor.running.empty()) {
      rig.executor.end(AttemptId(rig.executor.running.begin()->first), {});
    }
    rig.settle();
  }
  return run;
}

}  // namespace

TEST_CASE("a large run is shown whole, in reads and writes that do not grow with it" *
          doctest::test_suite("large")) {
  constexpr std::size_t kItems = 600;
  EngineRig rig;
  const RunId id = start_wide_run(rig, kItems);
  rig.commit([&](Transaction& tx) {
    Catalog catalog;
    const RunRecord run = find_run_named(tx.db, rig.org, id.text);
    const std::vector<StepKey> keys = store::steps_of(tx.db, run.key);
    // More than a page may hold, and in few rows.
    for (std::size_t i = 10; i < 20; ++i) {
      StepRecord step = store::get_step(tx.db, keys[i]);
      step.output = {dump_json(std::string(400'000, 'x'))};
      store::update_step(tx.db, step);
    }
    bool is_reading = false;
    std::int64_t most_work = 0;
    const RunView view = whole_run(tx.db, catalog, run, nullptr, [&](const auto& read) {
      const std::int64_t before = tx.db.work_done();
      is_reading = true;
      read(tx.db);
      is_reading = false;
      most_work = std::max(most_work, tx.db.work_done() - before);
    });
    std::string text;
    std::size_t longest_write = 0;
    JsonWriter out([&](std::string_view part) {
      CHECK_FALSE(is_reading);
      longest_write = std::max(longest_write, part.size());
      text += part;
      return true;
    });
    write_json(out, view);
    out.drain();
    CHECK(most_work < 3 * store::kStepPageBytes / 2 / kBytesInUnitOfWork);
    CHECK(longest_write < 500'000);

    const Json steps = Json::parse(text)["steps"];
    REQUIRE(steps.size() == 2 * kItems + 5);
    const FlowPtr flow = catalog.load(tx.db, run.version);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const StepRecord step = store::get_step(tx.db, keys[i]);
      Json expected = step_view(id, step, store::attempts_of(tx.db, step.key));
      expected["output"] = output_of(tx.db, *flow, step).parse();
      REQUIRE(bool(steps[i] == expected));
    }
    CHECK(steps.back()["status"] == "PENDING");
    return 0;
  });
}

TEST_CASE(
    "a large run's stream comes in pages, with each step once and a group after its members") {
  constexpr std::size_t kItems = 1200;
  EngineRig rig;
  const RunId id = start_wide_run(rig, kItems);
  rig.commit([&](Transaction& tx) {
    StreamCursor cursor(find_run_named(tx.db, rig.org, id.text).key, std::nullopt);
    CHECK_FALSE(cursor.note_all(tx.db));
    std::set<StepKey> steps;
    std::vector<AttemptKey> attempts;
    while (cursor.has_more()) {
      const StreamUpdate page = cursor.read_page(tx.db);
      CHECK(page.steps.size() < kItems);
      for (const auto& [step, attempt] : page.items) {
        if (attempt != nullptr) {
          attempts.push_back(attempt->key);
          continue;
        }
        REQUIRE(steps.insert(step->row.key).second);
        if (step->row.is_item) REQUIRE_FALSE(steps.contains(step->row.parent));
      }
    }
    CHECK(steps.size() == 2 * kItems + 4);
    CHECK(attempts.size() == 2 * kItems);
    return 0;
  });
}

}  // namespace flow::test

// One run's size must not show in what a turn costs, or in how long another run waits. Work is
// counted in the database's units, which unlike time are the same on every machine.
#include <fmt/format.h>

#include <numeric>

#include "daemon/engine/steps/attempts.hpp"
#include "daemon/store/runs.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {
namespace {

Json numbers(int count) {
  std::vector<int> list(static_cast<std::size_t>(count));
  std::ranges::iota(list, 0);
  return list;
}

struct TurnRig : EngineRig {
  Database* db = commit([](Transaction& tx) { return &tx.db; });

  /// Starts a run, and leaves what follows to the test's own turns.
  RunId begin(const std::string& flow, const Json& input = Json::object()) {
    RunId run;
    engine().post({[&](Transaction& tx) { run = create(tx, flow, with_input(input)); }});
    while (run.text.empty()) engine().turn();
    return run;
  }

  [[nodiscard]] bool is_busy() {
    return !executor.events.empty() ||
           engine().alarms().uptime.value_or(Duration::max()) <= clock.up;
  }

  /// Turns until nothing is left to do, and gives the work of the longest turn.
  std::int64_t longest_turn() {
    std::int64_t longest = 0;
    do {
      const std::int64_t before = db->work_done();
      engine().turn();
      longest = std::max(longest, db->work_done() - before);
    } while (is_busy());
    return longest;
  }

  RunRecord row(const RunId& run) const { return store::find_run(*db, run).value(); }
  std::int64_t count(const std::string& rows) const {
    return db->one<std::int64_t>("SELECT count(*) FROM " + rows).value();
  }
};

constexpr std::int64_t kLongestTurn = 16 * Engine::kUsualSlice;
constexpr const char* kWideSleep =
    "{name: wide, steps: [{for_each: '${{ input.list }}', max_parallel: 9999, sleep_seconds: 5}]}";

TEST_CASE_FIXTURE(TurnRig, "a wide group is made, woken and cancelled in short turns") {
  const RunId woken = begin(kWideSleep, {{"list", numbers(2000)}});
  CHECK(longest_turn() < kLongestTurn);
  clock.pass(std::chrono::seconds(5));
  CHECK(longest_turn() < kLongestTurn);
  CHECK(row(woken).status == RunStatus::kSucceeded);

  const RunId cancelled = begin(kWideSleep, {{"list", numbers(2000)}});
  longest_turn();
  engine().post({[&](Transaction& tx) { request_cancel(tx, tx.run(row(cancelled).key)); }});
  CHECK(longest_turn() < kLongestTurn);
  CHECK(row(cancelled).status == RunStatus::kCancelled);
  CHECK(count("backlog") == 0);
}

TEST_CASE_FIXTURE(TurnRig, "many backoffs are cut short in short turns") {
  const RunId run = begin(R"({steps: [{for_each: '${{ input.list }}', max_parallel: 9999, run: x,
                                       retry: {attempts: 2}}]})",
                          {{"list", numbers(1000)}});
  const auto end_all_commands = [&](int code) {
    for (longest_turn(); !executor.running.empty(); longest_turn()) {
      while (!executor.running.empty())
        executor.end(AttemptId(executor.running.begin()->first), {.code = code});
    }
  };
  end_all_commands(1);
  bool give_up = false;
  SUBCASE("to try again") {}
  SUBCASE("to give up") { give_up = true; }
  engine().post({[&](Transaction& tx) { end_backoffs(tx, row(run), give_up); }});
  CHECK(longest_turn() < kLongestTurn);
  end_all_commands(0);
  CHECK(row(run).status == (give_up ? RunStatus::kFailed : RunStatus::kSucceeded));
  CHECK(executor.started.size() == (give_up ? 1000 : 2000));
}

TEST_CASE_FIXTURE(TurnRig, "a small run starts, and its timer fires, amid a wide one's work") {
  const RunId wide = begin(kWideSleep, {{"list", numbers(2000)}});
  begin("{name: tiny, steps: [{name: tiny, run: x}]}");
  CHECK(running() == "tiny");
  CHECK(count("backlog") > 0);

  longest_turn();
  const RunId later = start("{name: later, steps: [{sleep_seconds: 6}]}");
  clock.pass(std::chrono::seconds(6));
  // Timers that are newly due get every other slice, and the wide run's came first.
  for (int slices = 3; slices > 0; --slices) engine().turn();
  CHECK(row(later).status == RunStatus::kSucceeded);
  CHECK(row(wide).status == RunStatus::kRunning);
}

TEST_CASE_FIXTURE(TurnRig, "a restart amid a fan-out loses and repeats no item") {
  const RunId run =
      begin("{steps: [{for_each: '${{ input.list }}', max_parallel: 1, run: [x, '${{ item }}']}]}",
            {{"list", numbers(3000)}});
  REQUIRE(count("steps") < 3000);
  restart();
  const auto items = commit([](Transaction& tx) {
    return tx.db.all<int>("SELECT item FROM steps WHERE is_item ORDER BY key");
  });
  CHECK(Json(items) == numbers(3000));
  CHECK(command().arguments.back() == "0");
  CHECK(status(run) == "RUNNING");
}

TEST_CASE_FIXTURE(TurnRig, "a signal does not overtake a timeout that waits for its slice") {
  const RunId run = begin(R"({steps: [{parallel: [
      {for_each: '${{ input.list }}', max_parallel: 9999, sleep_seconds: 1},
      {name: gate, pause: {signal: go, timeout_seconds: 2}}]}]})",
                          {{"list", numbers(500)}});
  longest_turn();
  clock.pass(std::chrono::seconds(2));
  CHECK(signal("go", run.text).matched == 0);
  CHECK(step(run, "gate")["error"]["type"] == "PauseTimeoutError");
}

TEST_CASE_FIXTURE(TurnRig, "one signal resumes many pauses in short turns, and each only once") {
  constexpr const char* kPause = "pause: {signal: go, correlation: all, timeout_seconds: 9}";
  apply(fmt::format("{{name: narrow, steps: [{{{}}}]}}", kPause));
  begin(fmt::format("{{steps: [{{for_each: {}, max_parallel: 9999, {}}}]}}", numbers(1000).dump(),
                    kPause));
  commit([&](Transaction& tx) {
    for (int run = 0; run < 500; ++run) create(tx, "narrow");
  });
  const RunId timer = start("{name: timer, steps: [{sleep_seconds: 1}]}");
  std::vector<std::size_t> matched;
  for (const char* payload : {"first", "second"}) {
    engine().post({[&, payload](Transaction& tx) {
      matched.push_back(
          send_signal(tx, {org, "go", "all", std::make_shared<const Json>(payload)}).matched);
    }});
  }
  while (matched.size() < 2) {
    const std::int64_t before = db->work_done();
    engine().turn();
    CHECK(db->work_done() - before < kLongestTurn);
  }
  CHECK(matched == std::vector<std::size_t>{501, 0});

  clock.pass(std::chrono::seconds(1));
  engine().turn();
  CHECK(row(timer).status == RunStatus::kSucceeded);
  REQUIRE(count("steps WHERE wait_key IS NOT NULL") > 1000);

  SUBCASE("though they time out meanwhile") {
    clock.pass(std::chrono::seconds(9));
    CHECK(longest_turn() < kLongestTurn);
  }
  SUBCASE("through a restart") {
    restart();
    db = commit([](Transaction& tx) { return &tx.db; });
  }
  CHECK(count(R"(steps WHERE output = '"first"')") == 1500);
  CHECK(count("runs WHERE finished_at IS NULL OR error_type <> ''") == 0);
}

TEST_CASE_FIXTURE(TurnRig, "a wide run is abandoned in short turns, and ends after its children") {
  apply("{name: child, steps: [{run: x}]}");
  const RunId run = begin(R"({steps: [{parallel: [
      {for_each: '${{ input.list }}', max_parallel: 9999, sleep_seconds: 1},
      {for_each: '${{ input.few }}', max_parallel: 9999, flow: child, timeout_seconds: 2}]}]})",
                          {{"list", numbers(1000)}, {"few", numbers(300)}});
  longest_turn();
  const std::size_t started = executor.started.size();
  executor.releases_at_once = false;
  commit([](Transaction& tx) { tx.db.execute("UPDATE versions SET definition_json = '[]'"); });
  restart();
  db = commit([](Transaction& tx) { return &tx.db; });

  engine().post({[&](Transaction& tx) { request_cancel(tx, tx.run(row(run).key)); }});
  CHECK(longest_turn() < kLongestTurn);
  clock.pass(std::chrono::seconds(3));
  CHECK(longest_turn() < kLongestTurn);
  CHECK(row(run).status == RunStatus::kRunning);

  executor.releases_at_once = true;
  restart();
  db = commit([](Transaction& tx) { return &tx.db; });
  CHECK(executor.started.size() == started);
  CHECK(count("steps WHERE finished_at IS NULL") == 0);
  CHECK(count("runs WHERE finished_at IS NOT NULL AND error_type = 'InternalError'") == 301);
}

TEST_CASE_FIXTURE(TurnRig, "the bound on steps with no command between them holds across turns") {
  apply("{name: child, steps: [{for_each: [1, 2, 3, 4, 5, 6, 7, 8, 9], sleep_seconds: 0}]}");
  RunId run;
  engine().post({[&](Transaction& tx) {
    tx.streak.members = Streak::kMaxMembers - 1500;
    run = create(tx, "{steps: [{for_each: '${{ input.list }}', flow: child}]}",
                 with_input({{"list", numbers(200)}}));
  }});
  CHECK(longest_turn() < kLongestTurn);
  CHECK(row(run).error.message.contains("no command or wait between them"));
}

TEST_CASE_FIXTURE(TurnRig,
                  "a wide run leaves workers for others, and runs take freed ones in turn") {
  const auto wide = [](const char* name) {
    return fmt::format(
        "{{name: {0}, steps: [{{name: {0}, for_each: {1}, max_parallel: 999, run: x}}]}}", name,
        numbers(400).dump());
  };
  start(wide("first"));
  CHECK(executor.running.size() == 248);
  start(wide("second"));
  CHECK(executor.running.size() == 249);
  start("{name: tiny, steps: [{name: tiny, run: x}]}");
  end("tiny");

  for (int ended = 0; ended < 21; ++ended) end("first");
  const auto of_second = std::ranges::count_if(executor.started, [](const AttemptSpec& spec) {
    return variable(spec, "FLOW_STEP") == "second";
  });
  CHECK(of_second == 11);
}

TEST_CASE_FIXTURE(TurnRig, "children share a large input, which goes with the last of them") {
  apply("{name: child, inputs: {list: {type: array}}, steps: [{run: x}]}");
  const Json input{{"list", numbers(100'000)}};
  const RunId run = begin(
      "{steps: [{for_each: [1, 2, 3, 4], max_parallel: 4, flow: child, input: '${{ input }}'}]}",
      input);
  longest_turn();
  REQUIRE(executor.started.size() == 4);
  CHECK(executor.started.front().input_json == executor.started.back().input_json);
  CHECK(count("large_inputs") == 1);
  CHECK(count("run_data WHERE length(input) > 0") == 0);
  CHECK(show(RunId{variable(command(), "FLOW_RUN_ID")})["input"] == input);

  cancel(run);
  commit([](Transaction& tx) { tx.db.execute("DELETE FROM runs WHERE parent = 0"); });
  CHECK(count("large_inputs") == 1);
  commit([](Transaction& tx) { tx.db.execute("DELETE FROM runs"); });
  CHECK(count("large_inputs") == 0);
}

TEST_CASE_FIXTURE(TurnRig, "many large outputs are read once and in short turns, for any items") {
  constexpr int kOutputs = 40;
  const std::string output = dump_json({{"a", std::string(400'000, 'x')}, {"tag", "t"}});
  Json steps = Json::array();
  Json arguments{"x"};
  for (int index = 0; index < kOutputs; ++index) {
    steps.push_back({{"name", fmt::format("s{}", index)}, {"run", "x"}});
    arguments.push_back(fmt::format("${{{{ steps.s{}.output.tag }}}}", index));
  }
  steps.push_back({{"for_each", numbers(50)}, {"max_parallel", 50}, {"run", arguments}});
  start(Json{{"steps", steps}}.dump(1));
  for (int index = 1; index < kOutputs; ++index) end("", {.output = output});

  const std::int64_t before = db->work_done();
  executor.end(command("").id, {.output = output});
  CHECK(longest_turn() < kLongestTurn);
  CHECK(executor.running.size() == 50);
  CHECK(db->work_done() - before < std::ssize(output) / kBytesInUnitOfWork * 2 * kOutputs);
}

}  // namespace
}  // namespace flow::test

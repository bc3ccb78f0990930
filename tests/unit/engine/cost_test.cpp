#include <sqlite3.h>

#include "tests/support/engine_rig.hpp"

// Counts SQLite's instructions, which unlike time are the same on every machine.
namespace flow::test {
namespace {

std::int64_t sqlite_instructions = 0;

int count_instructions_of(sqlite3* connection, char** /*error*/, const void* /*api*/) {
  const auto count = [](void* /*context*/) {
    ++sqlite_instructions;
    return 0;
  };
  sqlite3_progress_handler(connection, 1, count, nullptr);
  return SQLITE_OK;
}

double instructions_for_each_step(const std::string& shape, int count) {
  const Json command{{"run", "x"}};
  const Json commands(static_cast<std::size_t>(count), command);
  Json flow{{"steps", commands}};
  if (shape == "parallel") flow["steps"] = Json::array({{{"parallel", commands}}});
  if (shape == "for_each") {
    flow["steps"] = Json::array({{{"for_each", commands}, {"max_parallel", 2}, {"run", "x"}}});
  }
  const auto extension = reinterpret_cast<void (*)()>(count_instructions_of);
  sqlite3_auto_extension(extension);
  EngineRig rig;
  rig.workers = 4;
  rig.restart();
  sqlite3_cancel_auto_extension(extension);

  sqlite_instructions = 0;
  const RunId run = rig.start(flow.dump(1));
  while (!rig.executor.running.empty()) {
    rig.executor.end(AttemptId(rig.executor.running.begin()->first), {});
    rig.settle();
  }
  const auto spent = static_cast<double>(sqlite_instructions);
  REQUIRE(rig.status(run) == "SUCCEEDED");
  REQUIRE(spent > 0);
  return spent / count;
}

}  // namespace

TEST_CASE("a step costs the database the same in a long flow as in a short one" *
          doctest::test_suite("large")) {
  for (const std::string shape : {"chain", "parallel", "for_each"}) {
    CAPTURE(shape);
    CHECK(instructions_for_each_step(shape, 500) < 1.1 * instructions_for_each_step(shape, 50));
  }
}

}  // namespace flow::test

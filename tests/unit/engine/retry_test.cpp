#include "daemon/api/run_lookup.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {

using namespace std::chrono_literals;

namespace {

struct RetryRig : EngineRig {
  RunId retry(const RunId& earlier, const std::string& flow, std::optional<std::string> from = {}) {
    return commit([&](Transaction& tx) {
      return create(tx, flow,
                    {.predecessor = Predecessor{find_run_named(tx.db, org, earlier.text), from}});
    });
  }
};

}  // namespace

TEST_CASE_FIXTURE(RetryRig, "a retry reuses successes, but not those that left a server") {
  const RunId first =
      start(R"({retry: {attempts: 1}, steps: [{name: a, run: x}, {name: server, run: x},
      {parallel: [{name: b, run: x}, {name: c, run: x, env: {V: '${{ steps.a.output.v }}'}}]}]})");
  end("a", {.output = "v=1"});
  end("server", {.left_processes = true});
  end("b");
  end("c", {.code = 1});

  const RunId second = retry(first, "flow");
  CHECK(step(second, "a")["reused"] == true);
  SUBCASE("also through a retry that ended early") {
    end("server", {.code = 1});
    retry(second, "flow");
  }
  SUBCASE("directly") {}
  end("server");
  CHECK(running() == "c");
  CHECK(variable(command(), "V") == "1");
}

TEST_CASE_FIXTURE(RetryRig, "--from runs that step again, and all that follows it") {
  const RunId first = start(R"({steps: [{parallel: [{name: a, run: x}, {name: b, run: x},
      {name: c, needs: [b], run: x}]}, {name: d, run: x}]})");
  for (const char* name : {"a", "b", "c", "d"}) end(name);
  CHECK_THROWS_AS(retry(first, "flow", "nope"), Error);
  const RunId second = retry(first, "flow", "b");
  for (const char* name : {"b", "c", "d"}) end(name);
  CHECK(status(second) == "SUCCEEDED");
}

TEST_CASE_FIXTURE(RetryRig, "a fixed file reuses items only where their step is unchanged") {
  const RunId first = start(
      "{retry: {attempts: 1}, steps: [{name: e, for_each: [a, b, c], max_parallel: 1, run: x}]}");
  end();
  end();
  end("", {.code = 1});
  retry(first, "{steps: [{name: e, for_each: [a, b, c], max_parallel: 1, run: x}]}");
  CHECK(variable(command(), "FLOW_ITEM") == "c");
  end();
  retry(first, "{steps: [{name: e, for_each: [a, b, c], max_parallel: 1, run: y}]}");
  CHECK(variable(command(), "FLOW_ITEM") == "a");
}

TEST_CASE_FIXTURE(RetryRig, "a retry follows the earlier run through its loop, and into a child") {
  apply("{name: kid, retry: {attempts: 1}, steps: [{name: k1, run: x}, {name: k2, run: x}]}");
  const RunId first = start("{steps: [{name: a, run: x, next: [a]}, {flow: kid}]}");
  direct("a", {Directive::Kind::kGoto, "a"});
  end("a");
  end("k1");
  end("k2", {.code = 1});
  const RunId second = retry(first, "flow");
  CHECK(running() == "k2");
  CHECK(step(second, "a")["visit"] == 2);
}

TEST_CASE_FIXTURE(RetryRig, "a retry obeys the limits") {
  const RunId first = start("{run_limits: {cooldown_seconds: 60}, steps: [{run: x}]}");
  cancel(first);
  CHECK_THROWS_AS(retry(first, "flow"), Error);
  advance(60s);
  CHECK(show(retry(first, "flow"))["retry_of"] == first.text);
}

TEST_CASE_FIXTURE(RetryRig, "a secret in a reused output stays masked after the secret changes") {
  const RunId first = start("{secrets: [TOKEN], steps: [{name: a, run: x}, {name: b, run: x}]}",
                            {.caller = Caller{.environment = {"TOKEN=first"}}});
  end("a", {.output = "t=first"});
  cancel(first);
  commit([&](Transaction& tx) {
    create(tx, "flow",
           {.caller = Caller{.environment = {"TOKEN=second"}},
            .predecessor = Predecessor{find_run_named(tx.db, org, first.text)}});
  });
  CHECK(command("b").secrets == std::vector<std::string>{"second", "first"});
}

}  // namespace flow::test

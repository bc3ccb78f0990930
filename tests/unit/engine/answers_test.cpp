#include <doctest/doctest.h>

#include "daemon/api/run_lookup.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {
namespace {

TEST_CASE("an approval takes only an answer that fits its inputs, and masks a secret one") {
  EngineRig rig;
  const RunId run = rig.start(R"(steps:
  - name: gate
    approval:
      inputs:
        to: {required: true, enum: [eu, us]}
        share: {type: integer, default: 5}
        code: {secret: true}
  - run: [echo, "${{ steps.gate.output.input }}"])");
  const auto approve = [&](const Json& texts) {
    rig.commit([&](Transaction& tx) {
      decide_approval(tx, find_run_named(tx.db, rig.org, run.text),
                      {.approved = true, .input_text = std::make_shared<const Json>(texts)});
    });
  };
  CHECK_THROWS_WITH(approve(Json::object()), doctest::Contains("'to' is required"));
  CHECK_THROWS_WITH(approve({{"to", "mars"}}), doctest::Contains("must be one of"));
  CHECK_THROWS_WITH(approve({{"to", "eu"}, {"shar", "1"}}),
                    doctest::Contains("did you mean 'share'"));
  CHECK(rig.status(run) == "WAITING_APPROVAL");
  approve({{"to", "eu"}, {"code", "hunter22"}});
  CHECK(rig.command().arguments.back() == R"({"code":"hunter22","share":5,"to":"eu"})");
  CHECK_FALSE(dump_json(rig.show(run)).contains("hunter22"));
}

TEST_CASE("a rejection can be read by reference") {
  EngineRig rig;
  const RunId run = rig.start(R"(steps: [{name: gate, approval: {}}]
finally:
  - run: [echo, "${{ steps.gate.output.approved }} ${{ steps.gate.output.by }} ${{ steps.gate.output.comment }} ${{ steps.gate.output.at }}"])");
  rig.decide(run, false);
  CHECK(rig.command().arguments.back() == "false tester why 2030-01-01T00:00:00.000Z");
}

TEST_CASE("step.visit counts a loop's turns for the steps in a group too") {
  EngineRig rig;
  rig.start(R"(steps:
  - {name: group, parallel: [{name: each, for_each: [a], run: [echo, "${{ step.visit }}"]}]}
  - {name: judge, run: x, next: [group]})");
  rig.end();
  rig.direct("judge", {.kind = Directive::Kind::kGoto, .argument = "group"});
  CHECK(rig.command().arguments.back() == "2");
}

TEST_CASE(
    "a pause waits on past a wrong payload, early or not, and past an earlier turn's callback") {
  EngineRig rig;
  const RunId run = rig.start(R"(steps:
  - {name: launch, run: x}
  - name: wait
    pause: {signal: done, correlation: "job-${{ step.visit }}", inputs: {score: {type: integer, required: true}}}
  - {name: judge, run: x, next: [launch]})");
  rig.signal("done", "job-1", {{"score", "high"}});
  rig.end("launch");
  CHECK(dump_json(rig.show(run)["notices"]).contains("passed over"));
  CHECK_THROWS_WITH(rig.signal("done", "job-1", Json::object(), "id"),
                    doctest::Contains("'score' is required"));
  CHECK(rig.signal("done", "job-1", {{"score", 1}, {"more", true}}, "id").matched == 1);
  rig.signal("done", "job-1", {{"score", 1}});
  rig.direct("judge", {.kind = Directive::Kind::kGoto, .argument = "launch"});
  rig.end("launch");
  CHECK(rig.step(run, "wait")["waiting"]["correlation"] == "job-2");
}

}  // namespace
}  // namespace flow::test

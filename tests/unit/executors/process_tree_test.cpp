// How an attempt's processes end.

#include <csignal>

#include "shared/os/folders.hpp"
#include "shared/os/processes.hpp"
#include "shared/protocol/directive.hpp"
#include "tests/unit/executors/rig.hpp"

namespace flow {
namespace {

constexpr const char* kHidingScript = R"(trap '' TERM
  (env -i setsid sh -c 'echo $$ > hidden; exec sleep 600' &)
  sleep 600)";

TEST_CASE_FIXTURE(Rig, "a cancel ends processes that hide and ignore TERM") {
  AttemptSpec spec = script(kHidingScript);
  bool force = false;
  SUBCASE("after the grace period") { spec.kill_grace = Duration(50); }
  SUBCASE("or at once") { force = true; }
  executor().start(spec);
  const pid_t hidden = await_pid("hidden");
  executor().cancel(spec.id, false);
  executor().cancel(spec.id, force);
  CHECK(await_end(spec.id).ending == Ending::kCancelled);
  CHECK_FALSE(is_alive(hidden));
}

TEST_CASE_FIXTURE(Rig, "the nearer deadline names the ending") {
  AttemptSpec slow = command({"sleep", "600"});
  slow.timeout = Duration(20);
  slow.sandbox_remaining = Duration(21);
  CHECK(run(slow).ending == Ending::kTimedOut);
  AttemptSpec late = command({"sleep", "600"});
  late.timeout = std::chrono::hours(24 * 365 * 100);
  late.sandbox_remaining = Duration(20);
  CHECK(run(late).ending == Ending::kSandboxExpired);
}

TEST_CASE_FIXTURE(Rig, "a stopped command still gets its TERM") {
  const AttemptSpec spec =
      script("trap 'echo bye; exit' TERM; echo $$ > pid; kill -STOP $$; sleep 600");
  executor().start(spec);
  const std::string stat = "/proc/" + std::to_string(await_pid("pid")) + "/stat";
  until([&] { return read_file(stat, 1000).contains(") T "); });
  executor().cancel(spec.id, false);
  CHECK(log(spec.id, await_end(spec.id)).out == "bye\n");
}

TEST_CASE_FIXTURE(Rig, "a cancel that crosses a result does not touch the next attempt") {
  const AttemptSpec first = script("echo $PPID > first");
  executor().start(first);
  const pid_t supervisor = await_pid("first");
  await_end(first.id);
  executor().cancel(first.id, true);
  CHECK(run(script("echo $PPID > second")).ending == Ending::kExited);
  CHECK(await_pid("second") == supervisor);
}

TEST_CASE_FIXTURE(Rig, "a supervisor that held secrets ends with its attempt") {
  AttemptSpec spec = script("echo $PPID > supervisor");
  spec.secrets = {"hunter2"};
  CHECK(run(spec).code == 0);
  until([&] { return !is_alive(await_pid("supervisor")); });
}

TEST_CASE_FIXTURE(Rig, "a background process may write freely until the release names it") {
  const AttemptResult result = run(script(R"({ until [ -e go ]; do sleep 0.01; done
    head -c 5M /dev/zero; echo $BASHPID > server; exec sleep 600; } &)"));
  CHECK(result.left_processes);
  write("go", "");
  const pid_t server = await_pid("server");
  until([&] { return find_process(server).value().name == "sleep"; });
  CHECK(release() == std::vector{"sleep (pid " + std::to_string(server) + ")"});
  CHECK_FALSE(is_alive(server));
  CHECK(list_folder(path("home/keepers")).empty());
}

TEST_CASE_FIXTURE(Rig, "what a failed attempt leaves is dead when it is reported") {
  std::string failure = "exit 1";
  SUBCASE("by its code") {}
  SUBCASE("by bad output") { failure = "echo nonsense > \"$FLOW_OUTPUT\""; }
  SUBCASE("by a directive") {
    failure =
        "echo '" + Directive{.kind = Directive::Kind::kRetry}.encode() + "' > \"$FLOW_DIRECTIVE\"";
  }
  const AttemptResult result = run(script("sleep 600 & echo $! > left; " + failure));
  CHECK(result.ending == Ending::kExited);
  CHECK_FALSE(result.left_processes);
  CHECK_FALSE(is_alive(await_pid("left")));
}

TEST_CASE_FIXTURE(Rig, "kept processes outlive the release, and so does their stdout") {
  AttemptSpec spec = script(R"(echo $PPID > supervisor; { until [ -e go ]; do sleep 0.01; done
    head -c 5M /dev/zero; echo $BASHPID > survivor; } & exit 1)");
  spec.keep_processes = true;
  CHECK_FALSE(run(spec).left_processes);
  CHECK(release().empty());
  write("go", "");
  await_pid("survivor");
  until([&] { return !is_alive(await_pid("supervisor")); });
}

TEST_CASE_FIXTURE(Rig, "a release ends a running attempt first") {
  const AttemptSpec spec = script("echo $$ > pid; exec sleep 600");
  executor().start(spec);
  const pid_t pid = await_pid("pid");
  release();
  CHECK_FALSE(is_alive(pid));
  CHECK(await_end(spec.id).ending == Ending::kSandboxExpired);
}

TEST_CASE_FIXTURE(Rig, "a deep, read-only sandbox is deleted, and nothing that it links to") {
  write("precious", "");
  const AttemptSpec spec = script(R"sh(top=$PWD; cd "$FLOW_SANDBOX_DIR"; ln -s "$top" link
    mkdir -p "$(printf 'd/%.0s' $(seq 1500))"; touch d/d/file; chmod 0 d/d; chmod 500 d .)sh");
  REQUIRE(run(spec).code == 0);
  executor().discard(sandbox());
  CHECK_FALSE(exists("home/sandboxes/" + sandbox().text()));
  until([&] { return list_folder(path("home/sandboxes")).empty(); });
  CHECK(exists("precious"));
}

}  // namespace
}  // namespace flow

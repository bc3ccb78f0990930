// Daemons and supervisors that die.

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "shared/os/folders.hpp"
#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/sweep.hpp"
#include "tests/unit/executors/rig.hpp"

namespace flow {
namespace {

Orphan orphan_of(const AttemptSpec& spec) { return {spec.id, spec.sandbox}; }

void kill_supervisor(Rig& rig) {
  const pid_t supervisor = rig.await_pid("supervisor");
  ::kill(supervisor, SIGKILL);
  rig.until([&] { return !is_alive(supervisor); });
}

TEST_CASE_FIXTURE(Rig, "a running attempt is adopted, with its output and its result") {
  const AttemptSpec spec = script(R"(echo $$ > pid; until [ -e go ]; do sleep 0.01; done; echo hello
    until [ -e end ]; do sleep 0.01; done; echo a=1 > "$FLOW_OUTPUT"; exit 4)");
  executor().start(spec);
  await_pid("pid");
  restart({orphan_of(spec)});
  write("go", "");
  await<OutputAvailable>(spec.id);
  write("end", "");
  const AttemptResult result = await_end(spec.id);
  CHECK(result.code == 4);
  CHECK(result.output == "a=1\n");
  CHECK(log(spec.id, result).out == "hello\n");
}

TEST_CASE_FIXTURE(Rig, "an attempt adopted before its supervisor exists can be cancelled") {
  const AttemptSpec spec = command({"sleep", "600"});
  executor().start(spec);
  restart({orphan_of(spec)});
  executor().cancel(spec.id, false);
  CHECK(await_end(spec.id).ending == Ending::kCancelled);
}

TEST_CASE_FIXTURE(Rig, "cancelling an ended orphan spares its supervisor's next attempt") {
  const AttemptSpec ended = script("true");
  const AttemptSpec next = script("echo $$ > pid; until [ -e go ]; do sleep 0.01; done");
  run(ended);
  executor().start(next);
  await_pid("pid");
  restart({orphan_of(ended), orphan_of(next)});
  executor().cancel(ended.id, true);
  CHECK(await_end(ended.id).ending == Ending::kExited);
  write("go", "");
  CHECK(await_end(next.id).ending == Ending::kExited);
}

TEST_CASE_FIXTURE(Rig, "a deadline fires with no daemon") {
  AttemptSpec spec = command({"sleep", "600"});
  spec.timeout = Duration(100);
  executor().start(spec);
  crash();
  const Fd file = open_file(path("home/attempts/" + spec.id.text()), O_RDONLY);
  until([&] { return read_attempt(file.get()).result.has_value(); });
  restart({orphan_of(spec)});
  CHECK(await_end(spec.id).ending == Ending::kTimedOut);
}

TEST_CASE_FIXTURE(Rig, "an attempt with no record never began, unless the machine restarted") {
  const AttemptSpec absent = command({"true"});
  const AttemptSpec empty = command({"true"});
  const AttemptSpec rebooted = command({"true"});
  write("home/attempts/" + empty.id.text(), "");
  restart(
      {orphan_of(absent), orphan_of(empty), {rebooted.id, sandbox(), ExecutorKind::kLocal, false}});
  await<AttemptUnstarted>(absent.id);
  await<AttemptUnstarted>(empty.id);
  CHECK(await_end(rebooted.id).ending == Ending::kLost);
  CHECK(run(empty).ending == Ending::kExited);
}

TEST_CASE_FIXTURE(Rig, "a result that a crash left in part is no result") {
  const AttemptSpec spec = script("echo hello; seq 1000 > \"$FLOW_OUTPUT\"");
  run(spec);
  REQUIRE(::truncate(path("home/attempts/" + spec.id.text()).c_str(), 1000) == 0);
  restart({{spec.id, sandbox(), ExecutorKind::kLocal, false}});
  const AttemptResult result = await_end(spec.id);
  CHECK(result.ending == Ending::kLost);
  CHECK(log(spec.id, result).out == "hello\n");
}

TEST_CASE_FIXTURE(Rig, "the processes of a killed supervisor are dead before the loss is told") {
  AttemptSpec spec = script(R"(trap '' TERM; echo $PPID > supervisor
    (setsid sh -c 'echo $$ > detached; exec sleep 600' &)
    env -i setsid sh -c 'echo $$ > below; exec sleep 600' &
    exec env -i sh -c 'echo $$ > unmarked; exec sleep 600')");
  spec.kill_grace = Duration(20);
  executor().start(spec);
  const std::vector pids{await_pid("detached"), await_pid("below"), await_pid("unmarked")};
  SUBCASE("under its daemon") { kill_supervisor(*this); }
  SUBCASE("with no daemon") {
    crash();
    kill_supervisor(*this);
    restart({orphan_of(spec)});
  }
  SUBCASE("once adopted") {
    restart({orphan_of(spec)});
    kill_supervisor(*this);
  }
  CHECK(await_end(spec.id).ending == Ending::kLost);
  CHECK(std::ranges::none_of(pids, is_alive));
}

TEST_CASE_FIXTURE(Rig, "a pid that now belongs to another process is left alone") {
  executor().start(script("echo $PPID > supervisor; echo $$ > pid; exec sleep 600"));
  const pid_t bystander = await_pid("pid");
  const SupervisorRecord stale{await_pid("supervisor"), 1, Duration::zero(), pid_scope()};
  CHECK_FALSE(stale.process());
  CHECK(sweep_attempt("another-1", stale).empty());
  const SupervisorRecord elsewhere{stale.pid, ticks_since_boot(), Duration::zero(), "another-boot"};
  CHECK_FALSE(elsewhere.process());
  CHECK(sweep_attempt("another-1", elsewhere).empty());
  CHECK(is_alive(bystander));
}

TEST_CASE_FIXTURE(Rig, "a killed idle supervisor is replaced") {
  run(script("echo $PPID > supervisor"));
  ::kill(await_pid("supervisor"), SIGKILL);
  const AttemptResult result = run(script("exit 5"));
  CHECK(result.ending == Ending::kExited);
  CHECK(result.code == 5);
}

TEST_CASE_FIXTURE(Rig, "background processes end with their sandbox whoever has died") {
  AttemptSpec spec = script("echo $PPID > supervisor; sleep 600 & echo $! > server");
  REQUIRE(run(spec).left_processes);
  const pid_t server = await_pid("server");
  SUBCASE("the daemon") {
    restart({});
    CHECK(is_alive(server));
    CHECK(release().size() == 1);
  }
  SUBCASE("their supervisor") {
    kill_supervisor(*this);
    CHECK(release().size() == 1);
  }
  SUBCASE("the daemon, just after it closed the sandbox") {
    restart({}, false);
    until([&] { return !is_alive(server); });
  }
  CHECK_FALSE(is_alive(server));
}

TEST_CASE_FIXTURE(Rig, "the sandbox's end kills background processes with no daemon") {
  AttemptSpec spec = script("sleep 600 & echo $! > server");
  spec.sandbox_remaining = std::chrono::seconds(1);
  executor().start(spec);
  crash();
  const pid_t server = await_pid("server");
  until([&] { return !is_alive(server); });
}

TEST_CASE_FIXTURE(Rig, "recovery clears what a crash kept from being forgotten") {
  const AttemptSpec small = script("touch \"$FLOW_SANDBOX_DIR/junk\"");
  const AttemptSpec large = script("head -c 100000 /dev/zero");
  run(small);
  const AttemptResult result = run(large);
  restart({}, false);
  until([&] { return list_folder(path("home/sandboxes")).empty(); });
  CHECK(list_folder(path("home/attempts")).empty());
  CHECK(list_folder(path("home/logs")) == std::vector{large.id.text()});
  CHECK(log(large.id, result).out.size() == 100'000);
}

}  // namespace
}  // namespace flow

// What a command gets, and what comes back from it.

#include <fcntl.h>
#include <poll.h>

#include <csignal>

#include "shared/os/folders.hpp"
#include "tests/unit/executors/rig.hpp"

namespace flow {
namespace {

bool mentions(const std::string& text, std::string_view part) { return text.contains(part); }

TEST_CASE_FIXTURE(Rig, "a command's code, streams, output and directive come back") {
  AttemptSpec spec = script(R"(cat - "$FLOW_INPUT" "$FLOW_OUTPUT"; ls -A "$FLOW_SANDBOX_DIR"; umask
    echo oops >&2; echo a=1 > "$FLOW_OUTPUT"; echo d > "$FLOW_DIRECTIVE"; exit 3)");
  spec.stdin_text = "in";
  spec.umask = 027;
  const AttemptResult result = run(spec);
  CHECK(result.ending == Ending::kExited);
  CHECK(result.code == 3);
  CHECK(result.output == "a=1\n");
  CHECK(result.directive == "d\n");
  CHECK(result.wrote_stderr);
  CHECK(log(spec.id, result).out == "in{\"a\":1}0027\n");
  CHECK(log(spec.id, result).err == "oops\n");

  executor().forget(spec.id);
  executor().discard(sandbox());
  CHECK(list_folder(path("home/attempts")).empty());
  CHECK(list_folder(path("home/sandboxes")).empty());
}

TEST_CASE_FIXTURE(Rig, "each executor says what it needs, and where its scratch folders are") {
  const ExecutorTraits local = executor().traits(ExecutorKind::kLocal);
  CHECK(local.takes_worker);
  CHECK_FALSE(local.needs_release);
  const AttemptSpec spec = script(R"(printf %s "$FLOW_SANDBOX_DIR")");
  CHECK(log(spec.id, run(spec)).out == local.sandboxes_folder + sandbox().text());
  CHECK(executor().traits(ExecutorKind::kSlurm).sandboxes_folder.empty());

  make_private_folder(path("other"));
  const Executors cluster =
      make_executors(Launcher::fork_now(), {.home = path("other"), .slurm_spool = "/shared"});
  const ExecutorTraits slurm = cluster.executor->traits(ExecutorKind::kSlurm);
  CHECK_FALSE(slurm.takes_worker);
  CHECK(slurm.needs_release);
  CHECK(slurm.sandboxes_folder.starts_with("/shared/flowd-"));
}

TEST_CASE_FIXTURE(Rig, "each way of failing to start has its own ending") {
  write("plain", "true\n");
  write("crlf", "#!/bin/sh\r\ntrue\r\n", 0700);
  CHECK(run(command({"no-such-program"})).ending == Ending::kNotFound);
  CHECK(run(command({"./absent"})).ending == Ending::kNotFound);
  CHECK(run(command({"./plain"})).ending == Ending::kNotExecutable);
  CHECK(mentions(run(command({"./crlf"})).detail, "interpreter"));
  CHECK(run(command({"true", std::string(200'000, 'x')})).ending == Ending::kUnrunnable);
  CHECK(run(command({"true", std::string("a\0b", 3)})).ending == Ending::kUnrunnable);

  AttemptSpec astray = command({"true"});
  astray.directory = path("nowhere");
  const AttemptResult result = run(astray);
  CHECK(result.ending == Ending::kUnrunnable);
  CHECK(mentions(result.detail, astray.directory));
}

TEST_CASE_FIXTURE(Rig, "the program is found on the step's PATH, and needs no #! line") {
  write("tool", "exit \"$1\"\n", 0700);
  AttemptSpec spec = command({"tool", "7"});
  spec.environment = {"PATH=/nowhere:."};
  CHECK(run(spec).code == 7);
}

TEST_CASE_FIXTURE(Rig, "a signal from outside is told apart from an exit code") {
  const AttemptResult result = run(script("kill -KILL 0"));
  CHECK(result.ending == Ending::kSignalled);
  CHECK(result.code == SIGKILL);
}

TEST_CASE_FIXTURE(Rig, "a long script, a large stdin and a large output pass whole") {
  AttemptSpec spec = script("#" + std::string(300'000, 'x') + "\ncat > \"$FLOW_OUTPUT\"");
  spec.stdin_text = std::string(kMaxOutputBytes, 'y');
  CHECK(run(spec).output == spec.stdin_text);
  CHECK(run(script("head -c 9M /dev/zero > \"$FLOW_OUTPUT\"")).output.size() ==
        kMaxOutputBytes + 1);
  CHECK(run(script("rm \"$FLOW_OUTPUT\"; mkfifo \"$FLOW_OUTPUT\"")).output == "{}");
}

TEST_CASE_FIXTURE(Rig, "a large log stays in a file that no longer holds the result") {
  AttemptSpec spec = script(R"(head -c 3000000 /dev/zero; echo "$KEY" >&2
    for i in $(seq "$COPIES"); do echo "key$i=$KEY"; done > "$FLOW_OUTPUT")");
  SUBCASE("a result within the header") { spec.environment.emplace_back("COPIES=1"); }
  SUBCASE("a result after the log") { spec.environment.emplace_back("COPIES=100"); }
  spec.environment.emplace_back("KEY=hunter2");
  spec.secrets = {"hunter2"};
  const AttemptResult result = run(spec);
  CHECK(result.output.starts_with(R"({"key1":"hunter2")"));
  CHECK_FALSE(result.inline_log);
  CHECK(log(spec.id, result).err == "***\n");

  executor().forget(spec.id);
  until([&] { return exists("home/logs/" + spec.id.text()); });
  CHECK((log(spec.id, result).out == std::string(3'000'000, '\0')));
  CHECK_FALSE(mentions(read_file(path("home/logs/" + spec.id.text()), 1 << 23), "hunter2"));
  logs().remove(spec.id, ExecutorKind::kLocal);
  CHECK_FALSE(logs().open(spec.id, ExecutorKind::kLocal));
}

TEST_CASE_FIXTURE(Rig, "a reader follows a running attempt, and outlasts its file") {
  const AttemptSpec spec = script("echo one; until [ -e go ]; do sleep 0.01; done; echo two");
  executor().start(spec);
  await<OutputAvailable>(spec.id);
  const auto reader = logs().open(spec.id, ExecutorKind::kLocal);
  CHECK(read_whole_log(*reader).out == "one\n");
  write("go", "");
  await_end(spec.id);
  executor().forget(spec.id);
  CHECK(read_whole_log(*reader).out == "two\n");
}

TEST_CASE_FIXTURE(Rig, "output up to the limit is kept, and one byte more fails the attempt") {
  const auto ending_of = [&](const std::string& text) {
    AttemptSpec spec = script(text);
    spec.max_log_bytes = 10;
    const AttemptResult result = run(spec);
    CHECK(log(spec.id, result).out.size() == 10);
    return result.ending;
  };
  CHECK(ending_of("head -c 10 /dev/zero") == Ending::kExited);
  CHECK(ending_of("head -c 11 /dev/zero") == Ending::kLogLimit);
  CHECK(ending_of("yes") == Ending::kLogLimit);
}

TEST_CASE_FIXTURE(Rig, "more attempts at once than the launcher's socket holds all run") {
  std::vector<AttemptSpec> specs;
  for (int count = 0; count < 300; ++count) executor().start(specs.emplace_back(command({"true"})));
  for (const AttemptSpec& spec : specs) REQUIRE(await_end(spec.id).ending == Ending::kExited);
}

}  // namespace
}  // namespace flow

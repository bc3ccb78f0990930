// Files that cannot be read, descriptors and processes that run out, and supervisors that stop.

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <future>
#include <system_error>

#include "shared/os/folders.hpp"
#include "shared/supervisor/sweep.hpp"
#include "tests/unit/executors/rig.hpp"

namespace flow {
namespace {

/// Lowers a soft limit of a process, zero for this one, for as long as it exists.
class LoweredLimit {
 public:
  using Resource = decltype(RLIMIT_NOFILE);

  LoweredLimit(pid_t pid, Resource resource, rlim_t value) : pid_(pid), resource_(resource) {
    REQUIRE(::prlimit(pid, resource, nullptr, &usual_) == 0);
    const rlimit lowered{value, usual_.rlim_max};
    REQUIRE(::prlimit(pid, resource, &lowered, nullptr) == 0);
  }
  LoweredLimit(const LoweredLimit&) = delete;
  LoweredLimit& operator=(const LoweredLimit&) = delete;
  ~LoweredLimit() { ::prlimit(pid_, resource_, &usual_, nullptr); }

 private:
  pid_t pid_;
  Resource resource_;
  rlimit usual_{};
};

/// The limit on processes does not bind root. So root acts as nobody meanwhile, and what it forks
/// becomes nobody for good.
class Unprivileged {
 public:
  Unprivileged() {
    constexpr uid_t kNobody = 65534;
    [[maybe_unused]] static const int installed = ::pthread_atfork(
        nullptr, nullptr, [] { std::ignore = ::setresuid(::geteuid(), ::geteuid(), ::geteuid()); });
    if (user_ == 0) std::ignore = ::setresuid(kNobody, kNobody, 0);
  }
  Unprivileged(const Unprivileged&) = delete;
  Unprivileged& operator=(const Unprivileged&) = delete;
  ~Unprivileged() { std::ignore = ::setresuid(user_, user_, user_); }

 private:
  uid_t user_ = ::geteuid();
};

constexpr const char* kCountRun = "echo >> ran";

TEST_CASE_FIXTURE(Rig, "an attempt whose file cannot be read is neither started again nor lost") {
  const AttemptSpec spec = script("exit 7");
  run(spec);
  const std::string file = path("home/attempts/" + spec.id.text());
  std::filesystem::rename(file, path("aside"));
  REQUIRE(::mkfifo(file.c_str(), 0600) == 0);  // It opens and locks, and every read fails.
  restart({{spec.id, sandbox()}});
  take_turns(3);
  CHECK_FALSE(has_events());
  SUBCASE("until it can be") {
    std::filesystem::rename(path("aside"), file);
    CHECK(await_end(spec.id).code == 7);
  }
  SUBCASE("and can be cancelled") {
    executor().cancel(spec.id, false);
    CHECK(await_end(spec.id).ending == Ending::kCancelled);
  }
}

TEST_CASE_FIXTURE(Rig, "a log that cannot be read is not cleared away") {
  const std::string name = "home/attempts/" + command({}).id.text();
  REQUIRE(::mkfifo(path(name).c_str(), 0600) == 0);
  restart({});
  CHECK(exists(name));
}

TEST_CASE_FIXTURE(Rig, "what cannot be seen for want of descriptors is not taken for absent") {
  AttemptSpec spec = script("echo $$ > pid; exec sleep 600");
  executor().start(spec);
  const pid_t pid = await_pid("pid");
  CHECK(list_folder(path("absent")).empty());
  std::future<std::vector<std::string>> swept;
  {
    const LoweredLimit none(0, RLIMIT_NOFILE, 1);
    CHECK_THROWS_AS(list_folder("/proc"), std::system_error);
    CHECK_THROWS_AS(find_process(pid), std::system_error);
    CHECK_THROWS_AS(descendants_of(pid), std::system_error);
    CHECK_THROWS_AS(ProcessHandle::open(pid, ticks_since_boot()), std::system_error);
    swept = std::async(std::launch::async, [&] { return sweep_attempt(spec.id.text(), {}); });
    CHECK(swept.wait_for(Duration(50)) == std::future_status::timeout);
  }
  CHECK(swept.get().size() == 1);
  CHECK_FALSE(is_alive(pid));
}

TEST_CASE_FIXTURE(Rig, "a cancel reaches an adopted attempt once there are descriptors again") {
  const AttemptSpec spec = script("echo $$ > pid; exec sleep 600");
  executor().start(spec);
  await_pid("pid");
  restart({{spec.id, sandbox()}});
  {
    const LoweredLimit none(0, RLIMIT_NOFILE, 1);
    executor().cancel(spec.id, false);
    take_turns(2);
  }
  CHECK(await_end(spec.id).ending == Ending::kCancelled);
}

TEST_CASE_FIXTURE(Rig, "without descriptors attempts wait, can be cancelled, and then run once") {
  std::vector specs{script(kCountRun), script(kCountRun), script(kCountRun)};
  specs[1].stdin_text.assign(1 << 20, 'x');
  specs[2].sandbox.generation = 2;
  specs[2].input_json = std::make_shared<const std::string>(1 << 20, '1');
  const AttemptSpec unwanted = script(kCountRun);
  {
    const LoweredLimit none(0, RLIMIT_NOFILE, 1);
    for (const AttemptSpec& spec : specs) executor().start(spec);
    executor().start(unwanted);
    take_turns(5);
    CHECK_FALSE(has_events());
    executor().cancel(unwanted.id, false);
    CHECK(await_end(unwanted.id).ending == Ending::kCancelled);
  }
  for (const AttemptSpec& spec : specs) CHECK(await_end(spec.id).ending == Ending::kExited);
  CHECK(read_file(path("ran"), 100) == "\n\n\n");
}

TEST_CASE("without processes attempts wait, can be cancelled, and then run once") {
  const Unprivileged user;
  if (::geteuid() == 0) return;  // No other user is mapped here.
  Rig rig;
  rig.run(rig.script("echo $PPID > supervisor; cut -d' ' -f4 /proc/$PPID/stat > launcher"));
  const AttemptSpec wanted = rig.script(kCountRun);
  const AttemptSpec unwanted = rig.script(kCountRun);
  {
    // First the idle supervisor cannot start the command, and then no other can be forked.
    const LoweredLimit supervisor(rig.await_pid("supervisor"), RLIMIT_NPROC, 1);
    const LoweredLimit launcher(rig.await_pid("launcher"), RLIMIT_NPROC, 1);
    const NoThreads threads;
    rig.executor().start(wanted);
    rig.executor().start(unwanted);
    rig.take_turns(12);
    CHECK_FALSE(rig.has_events());
    rig.executor().cancel(unwanted.id, false);
    CHECK(rig.await_end(unwanted.id).ending == Ending::kCancelled);
  }
  CHECK(rig.await_end(wanted.id).ending == Ending::kExited);
  CHECK(read_file(rig.path("ran"), 100) == "\n");
}

TEST_CASE_FIXTURE(Rig, "an attempt whose supervisor is stopped still ends") {
  AttemptSpec spec = script("kill -STOP $PPID; echo $$ > pid; exec sleep 600");
  Ending expected = Ending::kCancelled;
  SUBCASE("at its deadline, with no daemon") {
    spec.timeout = std::chrono::seconds(1);
    expected = Ending::kTimedOut;
    executor().start(spec);
    crash();
    until([pid = await_pid("pid")] { return !is_alive(pid); });
    restart({{spec.id, sandbox()}});
  }
  SUBCASE("when cancelled") {
    executor().start(spec);
    await_pid("pid");
    executor().cancel(spec.id, false);
  }
  SUBCASE("when cancelled by a later daemon") {
    spec.script = "until [ -e go ]; do sleep 0.01; done; " + spec.script.value_or("");
    executor().start(spec);
    restart({{spec.id, sandbox()}});
    write("go", "");
    await_pid("pid");
    executor().cancel(spec.id, false);
  }
  SUBCASE("when it stops during the grace period") {
    spec.script = "trap 'kill -STOP $PPID' TERM; echo $$ > pid; while :; do sleep 1 || :; done";
    spec.kill_grace = Duration(300);
    executor().start(spec);
    await_pid("pid");
    executor().cancel(spec.id, false);
  }
  CHECK(await_end(spec.id).ending == expected);
  CHECK_FALSE(is_alive(await_pid("pid")));
}

TEST_CASE_FIXTURE(Rig, "a stopped idle supervisor or launcher does not hold an attempt for ever") {
  run(script("echo $PPID > supervisor; cut -d' ' -f4 /proc/$PPID/stat > launcher"));
  ::kill(await_pid("supervisor"), SIGSTOP);
  ::kill(await_pid("launcher"), SIGSTOP);
  const AttemptSpec first = script("exit 3");
  const AttemptSpec second = command({"sleep", "600"});
  executor().start(first);
  executor().start(second);
  executor().cancel(second.id, false);
  CHECK(await_end(first.id).code == 3);
  CHECK(await_end(second.id).ending == Ending::kCancelled);
}

}  // namespace
}  // namespace flow

// What is kept off the caller's thread. With no thread to be had, such work stays undone.

#include <poll.h>

#include <atomic>
#include <filesystem>
#include <latch>
#include <memory>
#include <optional>
#include <thread>

#include "shared/os/background_jobs.hpp"
#include "shared/os/folders.hpp"
#include "tests/unit/executors/rig.hpp"

namespace flow {
namespace {

void run_next_sequels(BackgroundJobs& jobs) {
  pollfd ready{.fd = jobs.fd(), .events = POLLIN};
  REQUIRE(::poll(&ready, 1, 30'000) == 1);
  jobs.run_sequels();
}

TEST_CASE("a job waits for a thread, and never runs on its caller's") {
  BackgroundJobs jobs;
  std::optional<std::thread::id> ran_on;
  {
    const NoThreads shortage;
    jobs.start([&]() -> BackgroundJobs::Sequel {
      return [&, thread = std::this_thread::get_id()] { ran_on = thread; };
    });
    run_next_sequels(jobs);
    CHECK_FALSE(ran_on);
  }
  while (!ran_on) run_next_sequels(jobs);
  CHECK((ran_on != std::this_thread::get_id()));
}

TEST_CASE("jobs run side by side, up to the limit on threads") {
  constexpr int kThreads = 3;
  BackgroundJobs jobs(kThreads);
  std::latch all_at_work(kThreads);
  std::atomic<int> working = 0;
  int most_working = 0;
  int done = 0;
  for (int job = 0; job < 50; ++job) {
    jobs.start([&, job]() -> BackgroundJobs::Sequel {
      const int seen = ++working;
      if (job < kThreads) all_at_work.arrive_and_wait();
      --working;
      return [&, seen] {
        most_working = std::max(most_working, seen);
        ++done;
      };
    });
  }
  while (done < 50) run_next_sequels(jobs);
  CHECK(most_working == kThreads);
}

TEST_CASE_FIXTURE(Rig, "a large input is written once, elsewhere, and not kept") {
  const auto input = std::make_shared<const std::string>(std::size_t{8} << 20, '1');
  std::vector<AttemptId> ids;
  {
    const NoThreads shortage;
    for (int count = 0; count < 3; ++count) {
      AttemptSpec spec = script(R"(stat -c '%s %i' "$FLOW_INPUT" >> seen
        until [ -e go ]; do sleep 0.01; done)");
      spec.input_json = input;
      ids.push_back(spec.id);
      executor().start(std::move(spec));
    }
    take_turns(2);
    CHECK(list_folder(path("home/sandboxes")).empty());

    AttemptSpec other = command({"true"});
    other.sandbox.generation = 2;
    CHECK(run(other).ending == Ending::kExited);
  }
  until([&] {
    return exists("seen") && std::ranges::count(read_file(path("seen"), 999), '\n') == 3;
  });
  const std::string seen = read_file(path("seen"), 999);
  const std::string first = seen.substr(0, seen.find('\n') + 1);
  CHECK(first.starts_with("8388608 "));
  CHECK(seen == first + first + first);
  CHECK(input.use_count() == 1);
  write("go", "");
  for (const AttemptId& id : ids) CHECK(await_end(id).code == 0);
}

TEST_CASE_FIXTURE(Rig, "an attempt whose large values are on their way can be stopped") {
  AttemptSpec spec = command({"touch", "ran"});
  SUBCASE("input") { spec.input_json = std::make_shared<const std::string>(1 << 20, '1'); }
  SUBCASE("stdin") { spec.stdin_text.assign(1 << 20, '1'); }
  {
    const NoThreads shortage;
    executor().start(spec);
    take_turns(2);
    executor().release(sandbox());
  }
  CHECK(await_end(spec.id).ending == Ending::kSandboxExpired);
  await<SandboxReleased>(sandbox());
  until([&] { return list_folder(path("home/sandboxes")).empty(); });
  CHECK_FALSE(exists("ran"));
}

TEST_CASE_FIXTURE(Rig, "a large output is read elsewhere") {
  const AttemptSpec spec =
      script(R"(echo $PPID > supervisor; head -c 1M /dev/zero > "$FLOW_OUTPUT")");
  {
    const NoThreads shortage;
    executor().start(spec);
    const pid_t supervisor = await_pid("supervisor");
    until([&] { return !is_alive(supervisor); });
    take_turns(3);
    CHECK_FALSE(has_events());
  }
  CHECK(await_end(spec.id).output.size() == kMaxOutputBytes);
}

TEST_CASE_FIXTURE(Rig, "a full folder, a large input and a large log are put away elsewhere") {
  AttemptSpec spec = script(R"(seq 20000; cd "$FLOW_SANDBOX_DIR"; touch $(seq 100))");
  spec.input_json = std::make_shared<const std::string>(1 << 20, '1');
  run(spec);
  // The thread that wrote the input waits a moment for more work.
  until([] { return list_folder("/proc/self/task").size() == 1; });
  const auto count_files = [&] {
    return std::distance(std::filesystem::recursive_directory_iterator(path("home")), {});
  };
  const auto before = count_files();
  {
    const NoThreads shortage;
    executor().forget(spec.id);
    executor().discard(sandbox());
    take_turns(2);
    CHECK_FALSE(exists("home/sandboxes/" + sandbox().text()));
    CHECK(exists("home/attempts/" + spec.id.text()));
    // The input has lost its name, but is still open, so its blocks are yet to be freed.
    CHECK(count_files() == before - 1);
    CHECK(std::ranges::any_of(list_folder("/proc/self/fd"), [](const std::string& fd) {
      std::error_code closed;
      return std::filesystem::read_symlink("/proc/self/fd/" + fd, closed)
          .string()
          .ends_with(".input.json (deleted)");
    }));
  }
  until([&] {
    return list_folder(path("home/sandboxes")).empty() && exists("home/logs/" + spec.id.text());
  });
}

}  // namespace
}  // namespace flow

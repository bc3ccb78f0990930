#include "daemon/process/lifetime.hpp"

#include <doctest/doctest.h>
#include <poll.h>

#include <cstdlib>
#include <filesystem>
#include <future>

namespace flow {
namespace {

struct LifetimeFixture {
  static Home make_home() {
    std::string path = std::filesystem::temp_directory_path() / "flow-lifetime-XXXXXX";
    return Home(::mkdtemp(path.data()));
  }
  ~LifetimeFixture() { std::filesystem::remove_all(home.path()); }

  Home home = make_home();
  HomeLock lock{home};
};

TEST_CASE_FIXTURE(LifetimeFixture, "a busy daemon is not asked again until something happens") {
  Lifetime lifetime(home, lock, Duration(2));
  std::atomic<int> questions = 0;
  std::promise<void> asked;
  auto cause = std::async(std::launch::async, [&] {
    return lifetime.wait(
        [&] {
          const bool busy = ++questions == 1;
          if (busy) asked.set_value();
          return busy;
        },
        [](const Fd&) {});
  });
  asked.get_future().wait();
  CHECK(cause.wait_for(Duration(40)) == std::future_status::timeout);
  CHECK(questions == 1);
  lifetime.touch();
  CHECK(cause.get() == StopCause::kIdle);
}

TEST_CASE_FIXTURE(LifetimeFixture, "a daemon started by hand ends only when it is told to") {
  Lifetime lifetime(home, lock, std::nullopt);
  auto cause = std::async(std::launch::async,
                          [&] { return lifetime.wait([] { return false; }, [](const Fd&) {}); });
  lifetime.touch();
  CHECK(cause.wait_for(Duration(20)) == std::future_status::timeout);
  lifetime.request(StopCause::kRestart);
  CHECK(cause.get() == StopCause::kRestart);
}

TEST_CASE_FIXTURE(LifetimeFixture, "clearing the stop mark wakes those who watch it") {
  CHECK_FALSE(watch_stop_mark(home));
  set_stop_mark(home);
  const Fd watch = watch_stop_mark(home);
  pollfd polled{.fd = watch.get(), .events = POLLIN};
  CHECK(::poll(&polled, 1, 0) == 0);
  clear_stop_mark(home);
  CHECK(::poll(&polled, 1, 0) == 1);
  CHECK_FALSE(watch_stop_mark(home));
}

}  // namespace
}  // namespace flow

#include "daemon/executors/local/launch_queue.hpp"

#include <doctest/doctest.h>

namespace flow {
namespace {

TEST_CASE("runs take turns at new supervisors") {
  BackgroundJobs timers;
  LaunchQueue queue(timers);
  for (const int key : {1, 2, 3}) queue.add({{"wide"}, AttemptKey{key}});
  queue.add({{"tiny"}, AttemptKey{4}});
  std::string order;
  while (const auto next = queue.next()) order += next->text() + ' ';
  CHECK(order == "wide-1 tiny-4 wide-2 wide-3 ");
}

TEST_CASE("a run's only command goes first, and even when a turn's starts are used up") {
  BackgroundJobs timers;
  LaunchQueue queue(timers);
  queue.add({{"wide"}, AttemptKey{1}});
  queue.add_lone({{"tiny"}, AttemptKey{2}});
  CHECK(queue.next(false).value().text() == "tiny-2");
  CHECK_FALSE(queue.next(false));
  CHECK(queue.next(true).value().text() == "wide-1");
}

}  // namespace
}  // namespace flow

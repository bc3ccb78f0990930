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

}  // namespace
}  // namespace flow

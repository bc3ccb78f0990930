#include "shared/supervisor/last_success.hpp"

#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/wire.hpp"
#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  // After a true version, which random bytes would take long to find.
  const Fd file = memory_file(WireWriter().number(1).take().append(bytes));
  const LastSuccess last = LastSuccess::load("/proc/self/fd/" + std::to_string(file.get()));
  expect(
      last.sources.changes_since({}).empty() == FileDigests().changes_since(last.sources).empty(),
      "a file that is new one way is gone the other");
}

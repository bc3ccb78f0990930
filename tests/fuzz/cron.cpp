#include "shared/flow/cron.hpp"

#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  // Half an hour of daylight saving, and a start on the night when it begins.
  const auto cron = unless_refused([&] { return Cron(std::string(bytes), "Australia/Lord_Howe"); });
  if (!cron) return;
  WallTime time = parse_time("2030-10-05T15:00:00Z");
  for (int slot = 0; slot < 3; ++slot) {
    const std::optional<WallTime> next = cron->next(time);
    if (!next) return;
    expect(*next > time, "a schedule moves forward");
    expect(parse_time(cron->format(*next)) == *next, "a slot reads back");
    time = *next;
  }
}

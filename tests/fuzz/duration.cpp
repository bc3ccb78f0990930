#include "shared/base/time.hpp"
#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  if (const auto duration = unless_refused([&] { return parse_duration(bytes); })) {
    expect(*duration >= Duration::zero(), "a duration is not negative");
    expect(parse_duration(format_duration(*duration)) == *duration, "a duration reads back");
    expect(parse_duration(format_seconds(*duration)) == *duration, "seconds read back");
  }
  if (const auto time = unless_refused([&] { return parse_time(bytes); })) {
    expect(parse_time(format_time(*time)) == *time, "a time reads back");
  }
}

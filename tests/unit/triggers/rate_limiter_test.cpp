#include "daemon/api/rate_limiter.hpp"
#include "shared/protocol/error_view.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <vector>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "tests/support/property.hpp"

namespace flow {
namespace {

/// "ok", or the status and the seconds to wait.
std::string ask_limiter(RateLimiter& limiter, const std::vector<Rate>& rates, int milliseconds) {
  try {
    limiter.admit(rates, RateLimiter::Instant(std::chrono::milliseconds(milliseconds)));
  } catch (const Error& error) {
    return std::to_string(http_status(error.kind())) + ' ' +
           error.details().at("retry_after_seconds").dump();
  }
  return "ok";
}

TEST_CASE("a rate holds in any 60 seconds, and refusals spend nothing") {
  RateLimiter limiter;
  const std::vector<Rate> rate{{"n", "calls", 2, "a"}};
  CHECK(ask_limiter(limiter, rate, 0) == "ok");
  CHECK(ask_limiter(limiter, rate, 50'000) == "ok");
  CHECK(ask_limiter(limiter, rate, 59'999) == "429 1");
  CHECK(ask_limiter(limiter, rate, 60'000) == "ok");
  CHECK(ask_limiter(limiter, rate, 60'001) == "429 50");
}

TEST_CASE("several rates are spent together or not at all") {
  RateLimiter limiter;
  const Rate wide{"wide", "calls", 2, "a"};
  const Rate narrow{"narrow", "calls", 1, "a"};
  CHECK(ask_limiter(limiter, {wide, narrow}, 0) == "ok");
  CHECK(ask_limiter(limiter, {wide, narrow}, 0) == "429 60");
  CHECK(ask_limiter(limiter, {wide}, 0) == "ok");
  CHECK(ask_limiter(limiter, {wide}, 0) == "429 60");
}

TEST_CASE("a full limiter answers 503, and heals") {
  RateLimiter limiter(1, 2);
  CHECK(ask_limiter(limiter, {{"n", "calls", 9, "a"}}, 0) == "ok");
  CHECK(ask_limiter(limiter, {{"n", "calls", 9, "b"}}, 0) == "503 5");
  CHECK(ask_limiter(limiter, {{"n", "calls", 9, "a"}}, 0) == "ok");
  CHECK(ask_limiter(limiter, {{"n", "calls", 9, "a"}}, 0) == "503 5");
  CHECK(ask_limiter(limiter, {{"n", "calls", 0, "c"}}, 0) == "ok");
  CHECK(ask_limiter(limiter, {{"n", "calls", 9, "b"}}, 60'000) == "ok");
}

TEST_CASE("the limiter agrees with counting every request") {
  check_property([](const std::vector<std::pair<std::uint16_t, std::uint8_t>>& requests) {
    RateLimiter limiter;
    std::map<std::string, std::vector<int>> admitted;
    int now = 0;
    for (const auto& [gap, who] : requests) {
      now += gap % 15 * 1000;
      const std::string subject = std::to_string(who % 3);
      const auto recent = [now](int time) { return time > now - 60'000; };
      const bool fits = std::ranges::count_if(admitted[subject], recent) < 3;
      RC_ASSERT((ask_limiter(limiter, {{"n", "calls", 3, subject}}, now) == "ok") == fits);
      if (fits) admitted[subject].push_back(now);
    }
  });
}

}  // namespace
}  // namespace flow

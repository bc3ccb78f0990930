#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace flow {

/// At most `allowed` requests of one subject in any 60 seconds. Zero means no limit.
struct Rate {
  std::string_view limit;  ///< Its name in a refusal.
  std::string_view what;   ///< Such as "events for each organization".
  std::int64_t allowed = 0;
  std::string_view subject;
};

/// Exact: it remembers each request that it let through, for a minute. Safe from any thread.
class RateLimiter {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  /// The defaults come to about 32 MB.
  explicit RateLimiter(std::size_t max_subjects = 65'536, std::size_t max_requests = 1'000'000)
      : max_subjects_(max_subjects), max_requests_(max_requests) {}

  /// Counts a request against all the rates, or against none and throws an Error: 429 where one is
  /// used up, 503 where there is no room to remember the request.
  void admit(std::span<const Rate> rates, Instant now);

 private:
  /// A subject's requests form a chain through `requests_`, linked by their serial numbers.
  struct Chain {
    std::int64_t length = 0;
    std::uint64_t oldest = 0;
    std::uint64_t newest = 0;
  };
  using Chains = std::unordered_map<std::string, Chain>;

  struct Counted {
    Instant expires;
    Chains::value_type* chain = nullptr;
    std::uint64_t next = 0;
  };

  void expire(Instant now);
  void check(std::span<const Rate> rates, Instant now);
  void count(const Rate& rate, Instant now);
  Counted& request(std::uint64_t serial) { return requests_[serial - first_serial_]; }

  std::size_t max_subjects_;
  std::size_t max_requests_;
  std::mutex mutex_;
  Chains chains_;
  std::deque<Counted> requests_;  ///< Oldest first.
  std::uint64_t first_serial_ = 0;
  Instant latest_{};
};

}  // namespace flow

#include "daemon/api/rate_limiter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr std::chrono::seconds kRateWindow{60};

std::string rate_key(const Rate& rate) { return fmt::format("{} {}", rate.limit, rate.subject); }

Error rate_refusal(const Rate& rate, std::chrono::seconds wait) {
  return {ErrorKind::kRefused,
          "rate_limit",
          fmt::format("Rate limit reached: {} {} in any 60 seconds. Try again in {} seconds",
                      rate.allowed, rate.what, wait.count()),
          {{"limit", rate.limit}, {"retry_after_seconds", wait.count()}}};
}

}  // namespace

void RateLimiter::admit(std::span<const Rate> rates, Instant now) {
  const std::scoped_lock lock(mutex_);
  // Threads read the clock before they get the lock, and the queue must stay in order.
  latest_ = std::max(latest_, now);
  expire(latest_);
  check(rates, latest_);
  for (const Rate& rate : rates) {
    if (rate.allowed > 0) count(rate, latest_);
  }
}

void RateLimiter::expire(Instant now) {
  for (; !requests_.empty() && requests_.front().expires <= now; ++first_serial_) {
    auto& [key, chain] = *requests_.front().chain;
    chain.oldest = requests_.front().next;
    if (--chain.length == 0) chains_.erase(chains_.find(key));
    requests_.pop_front();
  }
}

void RateLimiter::check(std::span<const Rate> rates, Instant now) {
  std::size_t subjects = chains_.size();
  std::size_t requests = requests_.size();
  const Rate* longest = nullptr;
  Instant free_at = now;
  for (const Rate& rate : rates) {
    if (rate.allowed <= 0) continue;
    ++requests;
    const auto found = chains_.find(rate_key(rate));
    if (found == chains_.end()) {
      ++subjects;
    } else if (const Instant expires = request(found->second.oldest).expires;
               found->second.length >= rate.allowed && expires > free_at) {
      longest = &rate;
      free_at = expires;
    }
  }
  if (longest != nullptr) {
    throw rate_refusal(*longest, std::chrono::ceil<std::chrono::seconds>(free_at - now));
  }
  if (subjects > max_subjects_ || requests > max_requests_) {
    throw unavailable("There is too much traffic to check this request's rate. Try again shortly");
  }
}

void RateLimiter::count(const Rate& rate, Instant now) {
  auto& entry = *chains_.try_emplace(rate_key(rate)).first;
  Chain& chain = entry.second;
  const std::uint64_t serial = first_serial_ + requests_.size();
  requests_.push_back({.expires = now + kRateWindow, .chain = &entry});
  (chain.length++ == 0 ? chain.oldest : request(chain.newest).next) = serial;
  chain.newest = serial;
}

}  // namespace flow

#pragma once

#include <optional>

#include "daemon/engine/steps/step.hpp"

// Attempts and the retry policy, for commands and child runs alike.
namespace flow {

inline constexpr std::int64_t kDefaultAttempts = 3;

/// What the step or a group around it asks for, else `otherwise`; one under --no-retry.
std::int64_t attempts_allowed(const ActiveStep& step, std::int64_t otherwise);

/// Numbers and inserts the attempt, and makes it the step's latest. The caller saves the step.
void open_attempt(Transaction& tx, const ActiveStep& step, AttemptRecord& attempt);
void close_attempt(Transaction& tx, AttemptRecord& attempt, AttemptStatus status);

/// After an attempt has failed with `error`: waits for the next, or fails the step with it.
void retry_or_fail(Transaction& tx, const ActiveStep& step, Failure error,
                   std::optional<Duration> delay = std::nullopt);

}  // namespace flow

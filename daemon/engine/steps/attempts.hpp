#pragma once

#include <optional>

#include "daemon/engine/steps/step.hpp"

// Attempts and the retry policy, for commands and child runs alike.
namespace flow {

inline constexpr std::int64_t kDefaultAttempts = 3;

/// The delay after each failed attempt; the last repeats.
std::vector<Duration> backoff_of(const ActiveStep& step);
/// What the step or a group around it asks for, else `otherwise`; one under --no-retry.
std::int64_t attempts_allowed(const ActiveStep& step, std::int64_t otherwise);

/// Numbers and inserts the attempt, and makes it the step's latest. The caller saves the step.
void open_attempt(Transaction& tx, const ActiveStep& step, AttemptRecord& attempt);
void close_attempt(Transaction& tx, AttemptRecord& attempt, AttemptStatus status);

/// After an attempt has failed with `error`: waits for the next, or fails the step with it.
void retry_or_fail(Transaction& tx, const ActiveStep& step, Failure error,
                   std::optional<Duration> delay = std::nullopt);

/// Makes the step's latest attempt its last. In a backoff, the step thus fails now.
void give_up_retries(Transaction& tx, const ActiveStep& step);

/// Cuts the step's backoff short, if it is still in one.
void end_backoff(Transaction& tx, const ActiveStep& step, bool give_up);

/// Cuts short the backoff that follows `attempt`. Throws Error where that is over.
void end_backoff(Transaction& tx, const AttemptId& attempt, bool give_up);

/// The same for whichever of the run's own steps are in one.
void end_backoffs(Transaction& tx, const RunRecord& run, bool give_up);

}  // namespace flow

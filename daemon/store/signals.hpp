#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/base/instant.hpp"
#include "daemon/store/blob.hpp"
#include "shared/protocol/ids.hpp"

// Signals kept for the runs that were in flight when they were sent.
namespace flow {

class Database;

enum class SignalKey : std::int64_t {};

struct OpenPause {
  StepKey step{};
  RunKey run{};
  RunKey root{};
};

struct SignalTaker {
  RunKey root{};
  RunKey run{};
};

}  // namespace flow

namespace flow::store {

/// The steps that wait for the signal, have not timed out, and have been handed no other.
std::vector<OpenPause> open_pauses(Database& db, const Blob& wait_key, Instant now);
/// One of those for each step of a definition.
std::vector<StepKey> distinct_open_pauses(Database& db, const Blob& wait_key, Instant now);
/// Puts a task for each of them in its backlog, in a single statement.
void hand_to_open_pauses(Database& db, const Blob& wait_key, Instant now, SignalKey signal);

/// With an `addressee`, it stays for as long as that run does, for a retry of it.
SignalKey keep_signal(Database& db, const std::string& org, const Blob& wait_key,
                      const Blob& sealed_payload, std::optional<RunKey> addressee);
Blob signal_payload(Database& db, SignalKey signal);

/// Oldest first: those sent after the taker's root began, less those that the run has taken, or
/// that a relative took before the run existed.
std::vector<SignalKey> signals_for(Database& db, const Blob& wait_key, const SignalTaker& taker);
/// The oldest one that was addressed to that run and that nothing has taken.
std::optional<SignalKey> untaken_signal(Database& db, const Blob& wait_key, RunKey addressee);
void add_signal_address(Database& db, const Blob& wait_key, StepKey step);
/// The newest run with a pause that has, or had, this among its further addresses.
std::optional<RunKey> run_with_signal_address(Database& db, const Blob& wait_key);
void mark_signal_taken(Database& db, SignalKey signal, const SignalTaker& taker);

/// Drops those sent before `oldest_in_flight` began, or all where nothing is in flight.
void drop_stale_signals(Database& db, const std::string& org,
                        std::optional<RunKey> oldest_in_flight);

}  // namespace flow::store

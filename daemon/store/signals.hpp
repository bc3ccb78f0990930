#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/blob.hpp"
#include "shared/protocol/ids.hpp"

// Signals kept for the runs that were in flight when they were sent.
namespace flow {

class Database;

enum class SignalKey : std::int64_t {};

struct SignalTaker {
  RunKey root{};
  RunKey run{};
};

}  // namespace flow

namespace flow::store {

SignalKey keep_signal(Database& db, const std::string& org, const Blob& wait_key,
                      const Blob& sealed_payload);
Blob signal_payload(Database& db, SignalKey signal);

/// Oldest first: those sent after the taker's root began, less those that the run has taken, or
/// that a relative took before the run existed.
std::vector<SignalKey> signals_for(Database& db, const Blob& wait_key, const SignalTaker& taker);
void mark_signal_taken(Database& db, SignalKey signal, const SignalTaker& taker);

/// Drops those sent before `oldest_in_flight` began, or all where nothing is in flight.
void drop_stale_signals(Database& db, const std::string& org,
                        std::optional<RunKey> oldest_in_flight);

}  // namespace flow::store

#pragma once

#include <optional>
#include <string>

#include "daemon/engine/steps/step.hpp"

namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const PauseAction& action);

/// Also for `step pause`. The correlation defaults to the run's id.
void wait_for_signal(Transaction& tx, const ActiveStep& step, const std::string& signal,
                     const std::optional<std::string>& correlation, Duration timeout);
void time_out_pause(Transaction& tx, const ActiveStep& step);

/// A wait's own timeout, or else its step's `timeout_seconds`.
Duration wait_timeout(const ActiveStep& step, Duration stated);

struct Signal {
  std::string org;
  std::string name;
  std::string correlation;
  Data payload;
  std::optional<std::string> id;
  std::vector<std::string> masks;  ///< Secrets of the sender, which the payload may hold.
};

struct SignalOutcome {
  std::size_t matched = 0;  ///< Runs.
  bool kept = false;        ///< None was paused on it, but one may yet be.
  bool duplicate = false;
};

SignalOutcome send_signal(Transaction& tx, const Signal& signal);

/// For a pause that `send_signal` had no time for.
void take_handed_signal(Transaction& tx, const ActiveStep& step, SignalKey signal);

}  // namespace flow

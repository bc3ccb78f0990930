#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "daemon/engine/admission/leases.hpp"
#include "daemon/engine/changes.hpp"
#include "daemon/engine/rotation.hpp"
#include "daemon/store/records.hpp"
#include "shared/base/json_text.hpp"
#include "shared/supervisor/attempt.hpp"

namespace flow {

struct EngineState;

// What a transaction asks for. None of it happens unless the transaction is committed.
namespace effect {

struct StartAttempt {
  AttemptSpec spec;
};

struct WatchHost {
  HostId host{};
  RunId run;
};

struct GrantLease {
  Lease lease;
};

struct CancelAttempt {
  AttemptId id;
  bool force = false;
};

struct ForgetAttempt {
  AttemptId id;
};

struct CloseSandbox {
  SandboxId id;
  bool occupied = false;  ///< Processes may live in it.
};

struct Log {
  std::string event;
  JsonText fields;
};

/// Logs a run's end, and tells the extensions.
struct ReportEnd {
  RunRecord run;
};

/// Moves the write-ahead log into the database's file, which only then can shrink.
struct Checkpoint {};

}  // namespace effect

using Effect = std::variant<effect::WatchHost, effect::StartAttempt, effect::GrantLease,
                            effect::CancelAttempt, effect::ForgetAttempt, effect::CloseSandbox,
                            effect::Log, effect::ReportEnd, effect::Checkpoint>;

/// All that a transaction leaves to the engine.
struct Effects {
  std::vector<Effect> actions;
  std::vector<RunChange> changes;
  std::vector<BudgetKey> freed_slots;
  bool limits_changed = false;
  std::map<RunKey, Streak> backlogs;  ///< The top runs that it has left tasks to.
};

/// Never throws, and waits for no other process.
void perform(EngineState& state, std::vector<Effect> actions);

}  // namespace flow

#pragma once

#include <optional>
#include <string>

#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/runs/run_options.hpp"
#include "daemon/store/blob.hpp"
#include "daemon/store/records.hpp"
#include "shared/base/json_text.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/protocol/caller.hpp"

namespace flow {

class Transaction;
struct ActiveStep;

/// A retry: the run whose successes are reused, except from the step `from` on.
struct Predecessor {
  RunRecord run;
  std::optional<std::string> from;
};

struct RunRequest {
  std::string org;  ///< Whose budget and secrets.
  Target target;
  std::string trigger;  ///< cli, api, retry, schedule, event or webhook.
  ScheduleSlot slot;
  JsonText input;
  std::optional<Blob> input_digest;  ///< See ValueCache::digest_of.
  Data input_text;
  UnknownInputs unknown_inputs = UnknownInputs::kRefuse;
  std::optional<Caller> caller;  ///< Without one, the flow's baseline.
  std::optional<std::string> idempotency_key;
  bool no_retry = false;
  RunOptions options;
  RunnerRecord runner;
  ExecutorKind executor = ExecutorKind::kLocal;
  HostId host{};
  StepKey calling_step{};     ///< The step whose command asks.
  bool caller_waits = false;  ///< For the run to end.
  Patience patience = Patience::kByPolicy;
  std::int64_t event_depth = 0;
  std::optional<Predecessor> predecessor;
  std::string started_in;  ///< The checkout that the caller is in, if it is a local flowctl.
  bool from_file = false;  ///< The caller sent the definition, and did not only name it.
  std::vector<std::string> masks;  ///< Secrets that the input or the environment may hold.
  std::vector<std::string> notices;

  // In case it has to wait: see WaiterRecord.
  std::string asked_by;
  bool follows_current = false;
  std::optional<Debounce> debounce;
  std::string request_key;

  [[nodiscard]] bool is_attached() const { return caller_waits || patience == Patience::kWaits; }
};

struct CreatedRun {
  RunKey key{};
  RunId id;
  bool joined = false;  ///< The idempotency key named a run that exists.
  bool queued = false;  ///< It waits in line, and its run will have this id but another key.
};

/// Every entry point starts runs here. Throws Error for a refusal, a wrong input, a
/// missing secret or a full disk (503). It has written nothing by then, so a caller may catch that
/// and go on in the same transaction.
CreatedRun create_run(Transaction& tx, const RunRequest& request);

/// The input of an `exec:` flow as anyone but its owner sees it.
Json without_arguments(Json input);

/// The only way around admission, and open only to a `flow` step.
RunRecord& create_child_run(Transaction& tx, const ActiveStep& parent, const Target& target,
                            const JsonText& input, const std::optional<Predecessor>& predecessor);

}  // namespace flow

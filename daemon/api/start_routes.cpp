#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "daemon/api/await.hpp"
#include "daemon/api/flow_body.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/run_stream.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/api/slot_wait.hpp"
#include "daemon/api/write.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/workers.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/keys.hpp"

// The routes that make a run: a new one, and a retry.
namespace flow {
namespace {

constexpr std::size_t kMaxIdempotencyKeyBytes = 1024;

/// A request to start a run, read as far as that needs no database.
struct StartPlan {
  RunRequest run;
  std::vector<ParsedFile> files;
  std::optional<Duration> longest_wait;
  /// Fills in the target, and whatever else the route decides.
  std::function<void(Transaction&, const StartPlan&, RunRequest&)> aim;
};

Data take_object(Json& body, const char* key) {
  const auto member = body.find(key);
  if (member == body.end() || member->is_null()) return nullptr;
  if (!member->is_object()) throw invalid(fmt::format("'{}' must be a JSON object", key));
  return std::make_shared<const Json>(std::move(*member));
}

ExecutorKind read_executor(const Json& body) {
  const std::string name = optional_string(body, "executor").value_or("local");
  const auto* known = std::ranges::find(kExecutorNames, name);
  if (known == kExecutorNames.end()) {
    throw invalid(fmt::format("No executor '{}': use {}", name, fmt::join(kExecutorNames, " or ")));
  }
  return static_cast<ExecutorKind>(known - kExecutorNames.begin());
}

void read_slot_wait(const Json& body, StartPlan& plan) {
  const Json wait = body.value("wait_for_slot", Json());
  if (wait.is_null() || wait == false) return;
  plan.run.waits_for_slot = true;
  if (wait != true) plan.longest_wait = parse_duration(json_as_text(wait));
}

StartPlan read_start_plan(Services& services, const Request& request, const Json& body) {
  StartPlan plan{.files = read_files(services.engine.catalog(), request, body)};
  plan.run.org = request.org;
  plan.run.caller = read_caller(request, body);
  plan.run.idempotency_key = optional_string(body, "idempotency_key");
  plan.run.no_retry = optional_flag(body, "no_retry");
  plan.run.executor = read_executor(body);
  plan.run.caller_waits = request.query_flag("wait") || request.query_flag("stream");
  read_slot_wait(body, plan);
  const auto& key = plan.run.idempotency_key;
  if (key && (key->empty() || key->size() > kMaxIdempotencyKeyBytes)) {
    throw invalid(
        fmt::format("An idempotency key must have 1 to {} bytes", kMaxIdempotencyKeyBytes));
  }
  return plan;
}

/// Any other version may have looser limits, or code that nobody chose to offer.
void require_may_run(const Request& request, const Target& target) {
  if (request.admin || (target.flow.applied && target.version.key == target.flow.current_version)) {
    return;
  }
  throw forbidden(fmt::format(
      "The scope `run` starts only the applied, current version of '{}': apply this one first",
      target.flow.name));
}

Json create_planned_run(Transaction& tx, const Request& request, const StartPlan& plan) {
  RunRequest run = plan.run;
  plan.aim(tx, plan, run);
  require_may_run(request, run.target);
  if (const auto id = request.header("x-flow-attempt"); id && request.on_socket) {
    const auto attempt = find_calling_attempt(tx.db, *id);
    if (attempt) run.calling_run = store::get_step(tx.db, attempt->step).run;
  }
  const CreatedRun created = create_run(tx, run);
  return Json::array({number_of(created.key), created.joined});
}

struct StartedRun {
  RunKey key;
  bool joined;
};

StartedRun carry_out(Services& services, const Request& request, const StartPlan& plan,
                     Sink* sink) {
  const auto work = [&](Transaction& tx) { return create_planned_run(tx, request, plan); };
  const auto waiting = [&](const Error& refusal) {
    if (sink != nullptr && write_event(*sink, "waiting", refusal.to_json())) sink->flush();
  };
  const Json created =
      plan.run.waits_for_slot
          ? write_when_admitted(services, request, plan.longest_wait, work, waiting)
          : write_once(services, request, work);
  return {created.at(0).get<RunKey>(), created.at(1).get<bool>()};
}

void stream_started_run(Services& services, const Request& request, StartedRun run, Sink& sink) {
  if (run.joined) write_event(sink, "joined", Json::object());
  stream_run(services, request, run.key, sink);
}

Response start_and_reply(Services& services, const Request& request, StartPlan plan) {
  if (plan.run.caller_waits || plan.run.waits_for_slot) request.will_wait();
  const bool streams = request.query_flag("stream");
  if (streams && plan.run.waits_for_slot) {
    return stream_events(request, [&services, &request, plan = std::move(plan)](Sink& sink) {
      stream_started_run(services, request, carry_out(services, request, plan, &sink), sink);
    });
  }
  const StartedRun run = carry_out(services, request, plan, nullptr);
  const auto produce = [&services, &request, run](Sink& sink) {
    stream_started_run(services, request, run, sink);
  };
  Response reply = streams ? stream_events(request, produce, 201)
                           : Response::json(read_run(services, request, run.key), 201);
  if (run.joined) reply.headers.emplace_back("Idempotent-Replayed", "true");
  return reply;
}

Response start_new_run(Services& services, const Request& request) {
  Json body = read_flow_body(request);
  require_known_keys(body, {"flow", "version", "files", "input", "input_text", "idempotency_key",
                            "wait_for_slot", "no_retry", "executor", "caller"});
  StartPlan plan = read_start_plan(services, request, body);
  plan.run.trigger = plan.run.caller ? "cli" : "api";
  plan.run.input = take_object(body, "input");
  plan.run.input_text = take_object(body, "input_text");
  const std::string name = plan.files.empty() ? required_string(body, "flow") : "";
  const auto version = optional_integer(body, "version");
  plan.aim = [name, version](Transaction& tx, const StartPlan& self, RunRequest& run) {
    run.target = self.files.empty() ? find_target(tx.db, find_flow(tx.db, run.org, name), version)
                                    : store_files(tx, run.org, self.files, run.caller);
  };
  return start_and_reply(services, request, std::move(plan));
}

void require_retryable(const Predecessor& earlier) {
  const RunRecord& run = earlier.run;
  if (!has_ended(run.status)) {
    throw conflict(fmt::format("Run {} is still {}: wait for it, or cancel it first", run.id.text,
                               name_of(run.status)));
  }
  if (run.status == RunStatus::kSucceeded && !earlier.from) {
    throw conflict(
        fmt::format("Run {} succeeded: name the step to run again, with --from STEP", run.id.text));
  }
}

/// The earlier run's input, less the nulls that stood for values left out.
Data input_to_repeat(Transaction& tx, const RunRecord& run, const RunData& data) {
  Json input = reveal(tx.vault, data.input);
  if (const auto& declared = tx.definition(run.version).inputs) {
    for (const auto& [name, spec] : *declared) {
      if (input[name].is_null()) input.erase(name);
    }
  }
  return std::make_shared<const Json>(std::move(input));
}

Response start_retry(Services& services, const Request& request) {
  const Json body = read_flow_body(request);
  require_known_keys(body, {"from", "files", "idempotency_key", "wait_for_slot", "no_retry",
                            "executor", "caller"});
  StartPlan plan = read_start_plan(services, request, body);
  plan.run.trigger = "retry";
  plan.run.unknown_inputs = UnknownInputs::kKeep;
  // Named once: while this waits for a slot, `last` may come to mean another run.
  const auto earlier_id = std::make_shared<std::string>(request.parameter("run"));
  plan.aim = [earlier_id, from = optional_string(body, "from"),
              own_executor = body.contains("executor")](Transaction& tx, const StartPlan& self,
                                                        RunRequest& run) {
    const Predecessor earlier{find_run_named(tx.db, run.org, *earlier_id), from};
    *earlier_id = earlier.run.id.text;
    require_retryable(earlier);
    const RunData data = store::get_run_data(tx.db, earlier.run.key);
    run.target = self.files.empty()
                     ? Target{store::get_flow(tx.db, earlier.run.flow),
                              store::get_version(tx.db, earlier.run.version), data.source}
                     : store_files(tx, run.org, self.files, run.caller);
    run.input = input_to_repeat(tx, earlier.run, data);
    if (!own_executor) run.executor = earlier.run.executor;
    run.predecessor = earlier;
  };
  return start_and_reply(services, request, std::move(plan));
}

}  // namespace

void add_start_routes(Router& router, Services& services) {
  router.add({"POST", "/v1/runs", Access::kRun, std::bind_front(start_new_run, std::ref(services)),
              kMaxFlowBodyBytes});
  router.add({"POST", "/v1/runs/{run}/retry", Access::kRun,
              std::bind_front(start_retry, std::ref(services)), kMaxFlowBodyBytes});
}

}  // namespace flow

#include "daemon/api/start_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "daemon/api/await.hpp"
#include "daemon/api/caller.hpp"
#include "daemon/api/flow_body.hpp"
#include "daemon/api/run_stream.hpp"
#include "daemon/api/slot_wait.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/flows/storing.hpp"
#include "daemon/engine/resent_requests.hpp"
#include "daemon/engine/workers.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/keys.hpp"
#include "shared/protocol/error_view.hpp"
#include "shared/protocol/events.hpp"
#include "shared/protocol/lease.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxIdempotencyKeyBytes = 1024;

ExecutorKind read_executor(const Json& body) {
  const std::string name = optional_string(body, "executor").value_or("local");
  if (const auto known = enum_named<ExecutorKind>(kExecutorNames, name)) return *known;
  throw invalid(fmt::format("No executor '{}': use {}", name, fmt::join(kExecutorNames, " or ")));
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

void read_slot_wait(const Json& body, StartPlan& plan) {
  const Json wait = body.value("wait_for_slot", Json());
  if (wait.is_null() || wait == false) return;
  if (wait != true) plan.longest_wait = parse_duration(json_as_text(wait));
  plan.run.patience = plan.longest_wait == Duration::zero() ? Patience::kNone : Patience::kWaits;
}

StepKey calling_step_of(Database& db, const Request& request) {
  const auto id = request.header("x-flow-attempt");
  const auto attempt = id ? find_calling_attempt(db, *id) : std::nullopt;
  if (!attempt) return {};
  // From another machine, only a runner's command can be calling.
  const bool believed =
      request.on_socket ||
      (attempt->fence > 0 && store::get_run(db, attempt->run_id).org == request.org);
  return believed ? attempt->step : StepKey{};
}

/// In the form that is kept for a resend.
Json create_planned_run(Transaction& tx, const Request& request, const StartPlan& plan) {
  const CreatedRun created = create_run(tx, aimed_request(tx, request, plan));
  return Json::array({number_of(created.key), created.joined, created.id.text, created.queued});
}

struct AimAtExec {
  Data limits;

  void operator()(Transaction& tx, const StartPlan& plan, RunRequest& run) const {
    run.target =
        store_exec_file(tx, run.org, plan.files.front(), limits ? *limits : Json::object());
  }
};

struct StartRun {
  const Request& request;
  const StartPlan& plan;
  WaitingCaller& caller;

  CreatedRun operator()(Transaction& tx) const {
    request.require_caller();
    const Json made = unless_resent(tx, plan.run.request_key,
                                    [&] { return create_planned_run(tx, request, plan); });
    CreatedRun run{made.at(0), {made.at(2)}, made.at(1), made.at(3)};
    if (run.queued && plan.run.is_attached()) caller.attend(tx, run.id);
    return run;
  }
};

/// Well below the idle timeouts of usual proxies, and as often as a runner would renew its lease.
Duration heartbeat_interval(const RunnerRecord& runner) {
  constexpr Duration kUsual = std::chrono::seconds(10);
  return runner ? std::min(kUsual, LeaseTerms{Duration(runner.lease_ms)}.renew_every()) : kUsual;
}

/// A request that has been made, and its caller's wait for its turn.
class Start {
 public:
  Start(Services& services, const Request& request, const StartPlan& plan)
      : services_(services),
        request_(request),
        caller_(services, request),
        attached_(plan.run.is_attached()),
        longest_wait_(plan.longest_wait),
        heartbeat_interval_(heartbeat_interval(plan.run.runner)) {
    run_ = services.engine.submit(StartRun{request, plan, caller_});
  }

  [[nodiscard]] bool joined() const { return run_.joined; }
  [[nodiscard]] bool is_admitted() const { return !run_.queued; }

  void stream(Sink& sink) {
    if (const auto& reason = caller_.reason()) {
      if (write_json_line(sink, WaitingEvent{error_text(*reason)})) sink.flush();
    }
    const auto beat = [&] {
      if (write_json_line(sink, HeartbeatEvent{})) sink.flush();
    };
    const RunKey run =
        await_turn(request_.on_socket ? Heartbeat{} : Heartbeat{heartbeat_interval_, beat});
    if (run_.joined) write_json_line(sink, JoinedEvent{});
    stream_run(services_, request_, run, sink);
  }

  Response reply() {
    if (run_.queued && !attached_) return run_reply(read_run(services_, request_, run_.id), 202);
    return run_reply(read_run(services_, request_, await_turn()), 201);
  }

 private:
  RunKey await_turn(const Heartbeat& heartbeat = {}) {
    return run_.queued ? caller_.await_turn(longest_wait_, heartbeat) : run_.key;
  }

  Services& services_;
  const Request& request_;
  WaitingCaller caller_;
  bool attached_;
  std::optional<Duration> longest_wait_;
  Duration heartbeat_interval_;
  CreatedRun run_;
};

}  // namespace

RunRequest aimed_request(Transaction& tx, const Request& request, const StartPlan& plan) {
  RunRequest run = plan.run;
  plan.aim(tx, plan, run);
  if (!run.runner) require_may_run(request, run.target);  // Nothing of a runner's runs here.
  run.calling_step = calling_step_of(tx.db, request);
  run.masks = callers_secrets(tx, request);
  return run;
}

Data take_object(Json& body, const char* key) {
  const auto member = body.find(key);
  if (member == body.end() || member->is_null()) return nullptr;
  if (!member->is_object()) throw invalid(fmt::format("'{}' must be a JSON object", key));
  return std::make_shared<const Json>(std::move(*member));
}

StartPlan read_start_plan(Services& services, const Request& request, const Json& body,
                          const std::string& usual_flow) {
  StartPlan plan{.files = read_files(services, request, body, usual_flow)};
  plan.run.org = request.org;
  plan.run.request_key = request_key(request);
  if (!request.token_name.empty()) plan.run.asked_by = "token " + request.token_name;
  plan.run.caller = read_caller(request, body);
  if (plan.run.caller) {
    plan.caller_place = Place::of(plan.run.caller->directory);
    plan.run.asked_by = "in " + plan.run.caller->directory;
    plan.run.started_in = plan.caller_place->checkout;
  }
  plan.run.from_file = !plan.files.empty();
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

void aim_at_exec(StartPlan& plan, Json body) {
  plan.aim = AimAtExec{take_object(body, "exec_limits")};
}

Response start_and_reply(Services& services, const Request& request, StartPlan plan) {
  if (plan.run.is_attached()) request.will_wait();
  plan.run.host = enrol_host(services, request);
  const auto start = with_dotenv_files(
      plan.run.caller, [&] { return std::make_shared<Start>(services, request, plan); });
  const auto produce = [start](Sink& sink) { start->stream(sink); };
  // flowctl takes 201 to mean that a run exists.
  Response reply = request.query_flag("stream")
                       ? stream_events(request, produce, start->is_admitted() ? 201 : 200)
                       : start->reply();
  if (start->joined()) reply.headers.emplace_back("Idempotent-Replayed", "true");
  return reply;
}

}  // namespace flow

// Signals and approvals, and the steps that wait for them.

#include <fmt/format.h>

#include "daemon/api/await.hpp"
#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/run_lookup.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/steps/approval.hpp"
#include "daemon/engine/steps/pause.hpp"
#include "daemon/executors/executor.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/step_pages.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/triggers.hpp"

namespace flow {
namespace {

/// Room for a payload as large as a step's output may be.
constexpr std::size_t kMaxSignalBodyBytes = 2 * kMaxOutputBytes;

struct SendSignal {
  const Request& request;
  Signal sent;
  std::optional<std::string> run;
  std::optional<std::string> id;

  Json operator()(Transaction& tx) const {
    Signal signal = sent;
    if (run) {
      const RunRecord addressee = find_run_to_change(tx.db, request.org, *run);
      if (!has_ended(addressee.status)) require_run(addressee);
      signal.correlation = addressee.id.text;
    }
    signal.masks = callers_secrets(tx, request);
    if (id) signal.id = tx.vault.storable_id(*id, signal.masks);
    const SignalOutcome outcome = send_signal(tx, signal);
    SignalReply reply{outcome.matched};
    if (outcome.kept) reply.kept = true;
    if (outcome.duplicate) reply.duplicate = true;
    return Json(reply);
  }
};

Response post_signal(Services& services, const Request& request) {
  const Json body = request.json_with({"name", "correlation", "run", "payload", "id"});
  const auto run = optional_string(body, "run");
  const auto correlation = optional_string(body, "correlation");
  if (run.has_value() == correlation.has_value()) {
    throw invalid("Give either 'correlation' or 'run', to say which pause the signal is for");
  }
  Signal signal{request.org, required_string(body, "name"), correlation.value_or(""), nullptr};
  const auto id = optional_string(body, "id");
  if (body.contains("payload")) signal.payload = std::make_shared<const Json>(body["payload"]);
  return Response::json(write_once(services, request, SendSignal{request, signal, run, id}));
}

/// A token cannot pass itself off as someone else: its own name is always on the record.
std::string decider(const Request& request, const std::string& claimed) {
  if (request.on_socket) return claimed.empty() ? "the daemon's user" : claimed;
  if (claimed.empty()) return request.token_name;
  return fmt::format("{} (token {})", claimed, request.token_name);
}

struct DecideApproval {
  const Request& request;
  const Decision& sent;

  Json operator()(Transaction& tx) const {
    Decision decision = sent;
    decision.masks = callers_secrets(tx, request);
    const RunRecord run = find_run_to_change(tx.db, request.org, request.parameter("run"));
    return Json::array({run.key, decide_approval(tx, run, decision)});
  }
};

Response post_decision(Services& services, bool approved, const Request& request) {
  const Json body = request.json_with({"step", "question", "comment", "by", "input", "input_text"});
  if (!approved && (body.contains("input") || body.contains("input_text")))
    throw invalid("A rejection takes no input: say why in its comment");
  const Decision decision{approved,
                          decider(request, optional_string(body, "by").value_or("")),
                          optional_string(body, "comment").value_or(""),
                          optional_string(body, "step"),
                          optional_string(body, "question"),
                          member(body, "input"),
                          std::make_shared<const Json>(member(body, "input_text"))};
  if (request.query_flag("wait")) request.will_wait();
  const Json done = write_once(services, request, DecideApproval{request, decision});
  RunView reply = read_run(services, request, done.at(0).get<RunKey>());
  reply.answered = RawJson::of(done.at(1)).as<QuestionView>();
  return run_reply(std::move(reply));
}

Response list_waiting(Services& services, const Request& request) {
  const std::size_t limit = page_size(request);
  std::optional<StepKey> before;
  if (const auto number = request.query_integer("before")) before = StepKey{*number};
  return Response::json(services.readers.read([&](Database& db) {
    WaitingPage reply;
    const auto top = request.query("run");
    const std::vector<StepRecord> steps =
        top ? store::waiting_steps_below(db, find_run_named(db, request.org, *top).key, before,
                                         limit)
            : store::waiting_steps(db, request.org, before, limit);
    for (const StepRecord& step : steps) {
      const RunRecord run = store::get_run(db, step.run);
      StepView& view = reply.steps.emplace_back(step_view(run.id, step, {}));
      view.flow = run.flow_name;
      view.project = run.project;
    }
    if (steps.size() == limit) reply.next = number_of(steps.back().key);
    return reply;
  }));
}

}  // namespace

void add_waiting_routes(Router& router, Services& services) {
  router.add(
      {"POST", "/v1/signals", Access::kSignal, services.bind(post_signal), kMaxSignalBodyBytes});
  router.add("POST", "/v1/runs/{run}/approve", Access::kApprove,
             services.bind(post_decision, true));
  router.add("POST", "/v1/runs/{run}/reject", Access::kApprove,
             services.bind(post_decision, false));
  router.add("GET", "/v1/waiting", Access::kRead, services.bind(list_waiting));
}

}  // namespace flow

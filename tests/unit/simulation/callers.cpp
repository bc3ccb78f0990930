#include "tests/unit/simulation/callers.hpp"

#include "daemon/engine/admission/pools.hpp"
#include "daemon/engine/flows/storing.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/steps/approval.hpp"
#include "daemon/engine/steps/command.hpp"
#include "daemon/engine/steps/pause.hpp"
#include "daemon/store/pruning.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/triggers/kinds/event.hpp"
#include "daemon/triggers/kinds/webhook.hpp"
#include "daemon/triggers/replay.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/flows.hpp"

namespace flow::test {
namespace {

/// It owns the flows, so that another organization can run them on its own budget.
constexpr const char* kFlowOwner = "shared";

Data simulated_input(const std::string& target) {
  return std::make_shared<const Json>(Json{{"target", target}});
}

std::vector<ParsedFile> simulated_files(Transaction& tx, const std::string& text) {
  ParsedFile file = tx.state.catalog.parse(text, "/flows/flow.json");
  file.path = "/flows/" + file.flow->name + ".json";
  return {file};
}

RunRecord& simulated_run(Transaction& tx, const std::string& id) {
  const auto run = store::find_run(tx.db, RunId{id});
  if (!run) throw not_found("It has been pruned");
  return tx.run(run->key);
}

void approve_or_reject(Transaction& tx, const RunRecord& run, bool approved) {
  const auto open = store::open_steps(tx.db, run.key, Phase::kApproval);
  Decision decision{approved, "somebody"};
  if (!open.empty()) decision.step = tx.step(open.front()).name;
  decide_approval(tx, run, decision);
}

}  // namespace

void Callers::send(std::function<void(Transaction&)> work) {
  world_.send({[work = std::move(work)](Transaction& tx, Call& /*call*/) { work(tx); }});
}

const Model::Run* Callers::pick_run(bool ended) {
  std::vector<const Model::Run*> runs;
  for (const auto& [key, run] : world_.model.runs()) {
    if (has_ended(run.status) == ended) runs.push_back(&run);
  }
  return runs.empty() ? nullptr : dice_.one_of(runs);
}

void Callers::apply(int flow) {
  send([text = invent_flow(dice_, world_.plans, flow, world_.machine.clock.wall())](
           Transaction& tx) { apply_files(tx, kFlowOwner, simulated_files(tx, text), {}, true); });
}

void Callers::ask_for_run(std::function<void(Transaction&, RunRequest&)> aim) {
  RunRequest common;
  common.no_retry = dice_.percent(10);
  if (dice_.percent(10)) common.executor = ExecutorKind::kSlurm;
  if (dice_.percent(15)) common.idempotency_key = dice_.one_of({"this", "that"});
  if (!common.idempotency_key && dice_.percent(35)) common.host = world_.machine.add_host();
  if (dice_.percent(30)) common.patience = Patience::kWaits;
  common.caller_waits = dice_.percent(20);
  if (dice_.percent(15)) common.runner = {"host", Runners::kHolder, Runners::kLease.count()};
  const auto work = [this, common, aim = std::move(aim)](Transaction& tx, Call& call) {
    RunRequest request = common;
    aim(tx, request);
    const Target& target = request.target;
    call.claim = {journal_position(tx.db), number_of(target.flow.key), request.org,
                  std::stoul(tx.definition(target.version.key).description),
                  request.input.member("target").value().as_text()};
    const CreatedRun created = create_run(tx, request);
    if (created.queued && request.is_attached()) return world_.attend(tx, created.id);
    if (created.joined || created.queued || !request.idempotency_key) return;
    add_to_journal(tx.db, "once", request.org + target.flow.name + *request.idempotency_key);
  };
  world_.send({work, common.patience == Patience::kWaits});
}

void Callers::start_run() {
  const int flow = dice_.below(kSimulatedFlows);
  const std::string org = dice_.one_of({kFlowOwner, kFlowOwner, "guest"});
  const Data input = simulated_input(dice_.one_of({"a", "b"}));
  const auto version = dice_.percent(10) ? std::optional<std::int64_t>(1) : std::nullopt;
  std::string file;
  if (dice_.percent(10)) file = invent_flow(dice_, world_.plans, flow, world_.machine.clock.wall());
  ask_for_run([=](Transaction& tx, RunRequest& request) {
    request.org = org;
    request.input = *input;
    request.trigger = file.empty() ? "api" : "cli";
    request.follows_current = file.empty() && !version;
    const FlowRecord named = find_flow(tx.db, {org, "shared/f" + std::to_string(flow)});
    request.target = file.empty() ? find_target(tx.db, named, version)
                                  : store_files(tx, kFlowOwner, simulated_files(tx, file), {});
  });
}

void Callers::retry_run() {
  const Model::Run* run = pick_run(true);
  if (run == nullptr) return;
  ask_for_run([id = run->id, target = run->claim.target](Transaction& tx, RunRequest& request) {
    const RunRecord& earlier = simulated_run(tx, id);
    request.org = earlier.org;
    request.input = *simulated_input(target);
    request.trigger = "retry";
    request.target = {store::get_flow(tx.db, earlier.flow),
                      store::get_version(tx.db, earlier.version),
                      store::get_run_data(tx.db, earlier.key).source};
    request.predecessor = Predecessor{earlier};
  });
}

void Callers::give_up_waiting() {
  if (world_.count_attached() > 0) world_.give_up(dice_.below(world_.count_attached()));
}

void Callers::cancel_request() {
  const std::vector<std::string> waiting = world_.lines.waiting();
  if (waiting.empty()) return;
  send(
      [id = dice_.one_of(waiting)](Transaction& tx) { request_cancel(tx, simulated_run(tx, id)); });
}

void Callers::size_pools() {
  for (const char* org : {kFlowOwner, "guest"}) {
    send([org, size = dice_.between(1, 2)](Transaction& tx) { set_pool(tx, org, "db", size); });
  }
}

void Callers::cut_runner_off() {
  auto& runners = world_.runners.all;
  if (!runners.empty()) runners[dice_.below(runners.size())].cut_off = true;
}

void Callers::report_end(Runners::Runner& runner, int code) {
  if (!world_.runners.is_running(runner)) return;
  runner.finished = true;
  if (runner.cut_off) return;
  const AttemptEnded report{
      runner.attempt,
      {.ending = runner.told_to_stop ? Ending::kCancelled : Ending::kExited, .code = code}};
  send([report](Transaction& tx) { end_leased_attempt(tx, report, false); });
}

void Callers::finish_leased_command() {
  auto& runners = world_.runners.all;
  if (!runners.empty()) report_end(runners[dice_.below(runners.size())], dice_.one_of({0, 0, 1}));
}

void Callers::finish_leased_commands() {
  for (Runners::Runner& runner : world_.runners.all) report_end(runner, 0);
}

void Callers::cancel() {
  const Model::Run* run = pick_run(dice_.percent(10));
  if (run == nullptr) return;
  for (int times = dice_.one_of({1, 1, 1, 2}); times > 0; --times) {
    send([id = run->id](Transaction& tx) { request_cancel(tx, simulated_run(tx, id)); });
  }
}

void Callers::signal() {
  const Model::Run* run = pick_run(false);
  if (run == nullptr) return;
  Signal signal{run->claim.org, "go", dice_.percent(60) ? run->id : "all"};
  if (dice_.percent(20)) signal.id = "same";
  send([signal](Transaction& tx) { send_signal(tx, signal); });
}

void Callers::decide() {
  for (const auto& [key, run] : world_.model.runs()) {
    if (has_ended(run.status)) continue;
    if (!dice_.percent(run.status == RunStatus::kWaitingApproval ? 70 : 10)) continue;
    send([id = run.id, approved = dice_.percent(70)](Transaction& tx) {
      approve_or_reject(tx, simulated_run(tx, id), approved);
    });
  }
}

void Callers::send_event() {
  const Inbound event{
      {kFlowOwner, "", std::to_string(dice_.below(4))}, "ping", simulated_input("a")};
  send([event](Transaction& tx) { receive_event(tx, event); });
}

void Callers::post_hook() {
  const FlowKey flow{dice_.between(1, kSimulatedFlows)};
  send([flow, id = std::to_string(dice_.below(4))](Transaction& tx) {
    const auto hook = store::find_trigger(tx.db, kFlowOwner, flow, "posted");
    if (hook) receive_hook(tx, {{kFlowOwner, hook->id, id}, std::nullopt, simulated_input("a")});
  });
}

void Callers::replay_delivery() {
  send([key = DeliveryKey{dice_.between(1, 6)}](Transaction& tx) {
    const auto delivery = store::find_delivery(tx.db, key);
    if (delivery) flow::replay_delivery(tx, *delivery);
  });
}

void Callers::prune() {
  send([](Transaction& tx) {
    const EndedRun first{.finished_at = WallTime::min()};
    for (const EndedRun& root : store::ended_runs(tx.db, first, tx.now.wall, 100)) {
      if (root.key_expires) continue;
      const std::vector<RunKey> tree = store::ended_tree(tx.db, root);
      for (auto run = tree.rbegin(); run != tree.rend();) {
        if (!store::delete_part_of_run(tx.db, *run)) ++run;
      }
    }
  });
}

void Callers::remove_triggers() {
  send([](Transaction& tx) {
    for (int flow = 1; flow <= kSimulatedFlows; ++flow)
      store::delete_triggers(tx.db, FlowKey{flow});
  });
}

void Callers::let_everything_go_on() {
  for (const auto& [key, run] : world_.model.runs()) {
    if (has_ended(run.status)) continue;
    send([id = run.id](Transaction& tx) {
      const RunRecord& record = simulated_run(tx, id);
      if (!store::open_steps(tx.db, record.key, Phase::kApproval).empty()) {
        approve_or_reject(tx, record, true);
      } else if (!store::open_steps(tx.db, record.key, Phase::kPaused).empty()) {
        send_signal(tx, {record.org, "go", id});
        send_signal(tx, {record.org, "go", "all"});
      }
    });
  }
}

}  // namespace flow::test

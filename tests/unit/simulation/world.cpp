#include "tests/unit/simulation/world.hpp"

#include <poll.h>

#include <fcntl.h>
#include <cstdlib>
#include <filesystem>

#include "daemon/base/log.hpp"
#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/admission/waiting_line.hpp"
#include "daemon/engine/resent_requests.hpp"
#include "shared/base/json.hpp"
#include "shared/os/file.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow::test {
namespace {

constexpr int kMostTurnsAtOneTime = 10'000;
constexpr std::size_t kLargestSimulatedFile = std::size_t{64} << 20;

/// In memory, as no simulated crash takes the page cache with it, and fsync would only cost time.
Home make_simulated_home() {
  std::string path = "/dev/shm/flow-simulation-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) throw_errno(path);
  return Home(path);
}

/// Making the schema takes a fifth as long as a whole history, so it is made once and copied.
void create_journalled_database(const std::string& path) {
  static const std::string bytes = [&] {
    {
      Database writer(path, Database::Mode::kWrite);
      install_journal(writer);
    }
    return read_file(path, kLargestSimulatedFile);
  }();
  write_all(open_file(path, O_WRONLY | O_CREAT).get(), bytes);
}

std::string request_of(const Call& call) { return "request " + std::to_string(call.number); }

}  // namespace

World::World(std::int64_t workers, std::int64_t slice, Tally& tally)
    : model(plans, machine, tally),
      lines(model, plans, machine, tally),
      runners(machine, tally),
      workers_(workers),
      slice_(slice),
      tally_(tally),
      home_(make_simulated_home()) {
  open_log(home_.log());
  create_journalled_database(home_.database());
  reader_ = std::make_unique<Database>(home_.database(), Database::Mode::kRead);
  journal_position(*reader_);  // An open reader keeps a dying daemon from tidying the database.
}

World::~World() {
  attendants_.clear();
  engine_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(home_.path(), ignored);
}

void World::send(Call call) {
  call.number = ++calls_made_;
  Call& kept = calls[calls_made_] = std::move(call);
  if (engine_) post(kept);
}

void World::post(Call& call) {
  ++call.times_sent;
  Operation operation;
  operation.apply = [&call](Transaction& tx) {
    unless_resent(tx, request_of(call), [&] {
      call.work(tx, call);
      add_to_journal(tx.db, "once", request_of(call));
      return Json();
    });
  };
  operation.done = [this, number = call.number](const std::exception_ptr& error) {
    if (faults.struck && fault_kills) throw Crash{};
    machine.brink();
    answers_.emplace_back(number, error);
  };
  engine_->post(std::move(operation));
}

void World::attend(Transaction& tx, const RunId& request) {
  if (!std::ranges::contains(attached_, request)) attached_.push_back(request);
  const auto caller = attendants_.try_emplace(request, engine_->attendance(), [] { return true; });
  attend_request(tx, caller.first->second, request);
}

void World::give_up(std::size_t caller) {
  const RunId request = attached_.at(caller);
  std::erase(attached_, request);
  attendants_.erase(request);
  lines.note_departure(request.text);
  send({[request](Transaction& tx, Call& /*call*/) { leave_line(tx, request); }});
}

void World::check_refusal(const Call& call, const Error& refusal) {
  ++tally_["refusal"];
  const Claim& claim = call.claim.value();
  promise(!model.has_happened(request_of(call)), "A refused run exists", request_of(call));
  promise(!call.waits_for_slot && plans.flows.at(claim.plan).policy == "refuse",
          "A request is refused against its policy", request_of(call));
  if (refusal.details()["limit"] == "waiting_line") {
    promise(tally_["joins line"] > 0, "A run is refused for a line that nobody stood in",
            request_of(call));
  } else {
    promise(!model.fits(claim), "A run fits, and is refused", request_of(call));
  }
}

void World::answer(const Call& call, const std::exception_ptr& error) try {
  if (error) std::rethrow_exception(error);
  promise(model.has_happened(request_of(call)), "An answer has nothing on disk", request_of(call));
} catch (const Error& refusal) {
  if (refusal.code() == kRunLimitCode) return check_refusal(call, refusal);
  ++tally_["answer " + std::to_string(http_status(refusal.kind()))];
  promise(refusal.kind() != ErrorKind::kInvalid, "A good request is called bad", refusal.what());
  // Where the first sending was stored, a daemon that cannot use its store cannot say so.
  const bool may_exist = refusal.kind() == ErrorKind::kUnavailable && call.times_sent > 1;
  promise(may_exist || !model.has_happened(request_of(call)), "A failed request took effect",
          request_of(call));
}

void World::kill_daemon() {
  ++tally_["crash"];
  attendants_.clear();
  engine_.reset();
  fault_kills = false;
}

void World::start_daemon() {
  faults.work_until_failure = 0;
  engine_ = std::make_unique<Engine>(home_, workers_, machine.clock, machine, slice_);
  triggers_ = std::make_unique<Triggers>(home_, true, machine.clock);
  engine_->add(*triggers_);
  lines.note_restart();
  runners.note_restart();
  for (auto& [number, call] : calls) post(call);
  for (const RunId& request : attached_) {
    engine_->post({[this, request](Transaction& tx) {
      if (std::ranges::contains(attached_, request)) attend(tx, request);
    }});
  }
}

Duration World::time_to_alarm() const {
  if (!engine_) return Duration::zero();
  const Alarms alarms = engine_->alarms();
  return std::min(alarms.uptime ? *alarms.uptime - machine.clock.up : Duration::max(),
                  alarms.wall ? *alarms.wall - machine.clock.wall_time : Duration::max());
}

Duration World::quiet_time() const {
  return std::min({time_to_alarm(), machine.time_to_deadline(), runners.time_to_renewal()});
}

bool World::would_wake() const {
  if (!machine.events.empty() || time_to_alarm() <= Duration::zero()) return true;
  pollfd posted{engine_->operation_fd(), POLLIN};
  return ::poll(&posted, 1, 0) > 0;
}

void World::turn() {
  faults.struck = false;
  try {
    if (!engine_) start_daemon();
    engine_->turn();
    if (faults.struck && fault_kills) throw Crash{};
  } catch (const Crash&) {
    kill_daemon();
  }
  if (faults.struck) ++tally_["storage fault"];
  catch_up();
  for (const auto& [number, error] : std::exchange(answers_, {})) {
    answer(calls.at(number), error);
    calls.erase(number);
  }
}

void World::settle() {
  for (int turns = 0; would_wake(); ++turns) {
    promise(turns < kMostTurnsAtOneTime, "The engine spins");
    turn();
  }
  if (faults.struck) return;  // It rests, and then tries again.
  model.check_rest(workers_);
  promise(calls.empty(), "A request has no answer");
  lines.check_rest();
  pools.check_rest();
  runners.check_rest();
  runners.renew(engine_->leases());
  std::erase_if(attached_, [&](const RunId& request) { return !lines.is_waiting(request.text); });
}

void World::catch_up() {
  for (const Entry& entry : journal_after(*reader_, model.position())) {
    lines.observe(entry);
    pools.observe(entry);
    runners.observe(entry);
    model.observe(entry);
  }
  lines.check_turn();
  model.check_processes();
}

void World::advance(Duration time) {
  settle();
  for (const Duration end = machine.elapsed + time; machine.elapsed < end;) {
    machine.pass(std::min(end - machine.elapsed, quiet_time()));
    settle();
  }
}

void World::check_home() {
  promise(reader_->one<std::string>("PRAGMA integrity_check") == "ok", "The database is damaged");
  promise(reader_->one<int>("SELECT count(*) FROM run_environments") == 0,
          "An environment outlives its run");
  const std::string log = read_file(home_.log(), kLargestSimulatedFile);
  const std::size_t fault = std::min(log.find("internal_error"), log.size());
  promise(fault == log.size(), "The engine faulted", log.substr(fault, 300));
}

}  // namespace flow::test

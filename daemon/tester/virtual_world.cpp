#include "daemon/tester/virtual_world.hpp"

#include <poll.h>

#include <algorithm>
#include <array>

#include "daemon/tester/real_commands.hpp"
#include "shared/protocol/home.hpp"
#include "shared/supervisor/log_reader.hpp"

namespace flow {
namespace {

constexpr std::int64_t kVirtualWorkers = 256;

/// As a supervisor would end it.
Director::Pretence within_deadlines(const AttemptSpec& spec, Director::Pretence pretence) {
  for (const auto& [limit, ending] : {std::pair(spec.sandbox_remaining, Ending::kSandboxExpired),
                                      std::pair(spec.timeout, Ending::kTimedOut)}) {
    if (limit > Duration::zero() && limit <= pretence.takes) pretence = {limit, {.ending = ending}};
  }
  return pretence;
}

std::string end_of_output(const Spool& spool, const AttemptEnded& ended) {
  const std::optional<std::string>& small = ended.result.inline_log;
  const auto log = small ? read_inline_log(*small) : spool.open_log(ended.id.text());
  std::string text;
  while (const auto chunk = log ? log->next() : std::nullopt) {
    text += chunk->bytes;
    text.erase(0, text.size() - std::min(text.size(), kMaxInlineLogBytes));
  }
  return text;
}

}  // namespace

VirtualWorld::VirtualWorld(RealCommands& real, int stop)
    : real_(real),
      stop_(stop),
      engine_(Home(real.home()), kVirtualWorkers, *this, *this, Engine::kUsualSlice,
              Engine::Storage::kMemory) {
  engine_.add(*this);
}

WallTime VirtualWorld::beginning() {
  using namespace std::chrono;
  return sys_days(2030y / January / 1);
}

void VirtualWorld::begin_case(Director& director) {
  director_ = &director;
  case_began_ = uptime_;
  agenda_.clear();
}

void VirtualWorld::commit(const std::function<void(Transaction&)>& work) {
  std::optional<std::exception_ptr> outcome;
  engine_.post({work, [&](std::exception_ptr error) { outcome = std::move(error); }});
  while (!outcome) engine_.turn();
  if (*outcome) std::rethrow_exception(*outcome);
}

void VirtualWorld::after(Duration delay, std::function<void()> action) {
  agenda_.emplace(uptime_ + delay, std::move(action));
}

bool VirtualWorld::work() {
  if (fault_) std::rethrow_exception(fault_);
  poll_outside(false);
  take_real_events();
  if (!events_.empty() || engine_.alarms().uptime.value_or(Duration::max()) <= uptime_) {
    engine_.turn();
  } else if (!agenda_.empty() && agenda_.begin()->first <= uptime_) {
    agenda_.extract(agenda_.begin()).mapped()();
  } else if (real_.is_busy()) {
    poll_outside(true);
  } else {
    return false;
  }
  return true;
}

bool VirtualWorld::pass_time(std::optional<Duration> until) {
  auto next = earlier_of(engine_.alarms().uptime,
                         until.transform([&](Duration time) { return case_began_ + time; }));
  if (!agenda_.empty()) next = earlier_of(next, std::optional(agenda_.begin()->first));
  uptime_ = next.value_or(uptime_);
  return next.has_value();
}

void VirtualWorld::poll_outside(bool waits) const {
  std::array<pollfd, 2> polled{{{stop_, POLLIN}, {waits ? real_.event_fd() : -1, POLLIN}}};
  ::poll(polled.data(), polled.size(), waits ? -1 : 0);
  if (polled[0].revents != 0) throw Stopped();
}

void VirtualWorld::take_real_events() {
  for (ExecutorEvent& event : real_.take_events()) {
    if (auto* ended = std::get_if<AttemptEnded>(&event)) {
      ended->result.finished_at = {};
      director_->really_ended(ended->id, end_of_output(real_.spool(), *ended));
    }
    events_.push_back(std::move(event));
  }
}

std::vector<ExecutorEvent> VirtualWorld::take_events() { return std::exchange(events_, {}); }

ExecutorTraits VirtualWorld::traits(ExecutorKind /*kind*/) const {
  return {.sandboxes_folder = real_.spool().sandbox(""), .states_folder = real_.spool().state("")};
}

void VirtualWorld::start(AttemptSpec spec) try {
  auto pretence = director_->pretend(spec);
  if (!pretence) {
    const bool is_server = director_->is_server(spec.id);
    return real_.start(std::move(spec), is_server);
  }
  auto [takes, result] = within_deadlines(spec, std::move(*pretence));
  pretending_.emplace(spec.id, spec.sandbox);
  if (takes == Duration::zero()) return end(spec.id, std::move(result));
  if (takes == Director::Pretence::kForEver) return;
  after(takes, [this, id = spec.id, result = std::move(result)] { end(id, result); });
} catch (...) {
  fault_ = std::current_exception();
}

void VirtualWorld::end(const AttemptId& id, AttemptResult result) {
  result.inline_log = "";
  if (pretending_.erase(id) != 0) events_.emplace_back(AttemptEnded{id, std::move(result)});
}

void VirtualWorld::cancel(const AttemptId& id, bool force) {
  real_.cancel(id, force);
  end(id, {.ending = Ending::kCancelled});
}

void VirtualWorld::release(const SandboxId& id) {
  for (const auto& [attempt, sandbox] : std::map(pretending_)) {
    if (sandbox == id) end(attempt, {.ending = Ending::kSandboxExpired});
  }
  if (!real_.release(id)) events_.emplace_back(SandboxReleased{id, {}});
}

void VirtualWorld::discard(const SandboxId& id) { real_.discard(id); }

}  // namespace flow

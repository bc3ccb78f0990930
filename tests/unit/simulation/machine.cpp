#include "tests/unit/simulation/machine.hpp"

#include <algorithm>

#include "tests/unit/simulation/dice.hpp"

namespace flow::test {

void Machine::brink() {
  if (effects_until_crash <= 0) return;
  if (--effects_until_crash == 0) throw Crash{};
}

void Machine::end(std::size_t process, AttemptResult result) {
  const AttemptSpec& spec = processes.at(process).spec;
  result.inline_log = "";
  if (result.left_processes) leftovers.insert(spec.sandbox);
  events.emplace_back(AttemptEnded{spec.id, result});
  results[spec.id] = std::move(result);
  on_disk_.insert(spec.id);
  processes.erase(processes.begin() + static_cast<std::ptrdiff_t>(process));
}

template <typename Ends>
void Machine::end_each(Ends ending_of) {
  for (std::size_t i = processes.size(); i-- > 0;) {
    if (const std::optional<Ending> ending = ending_of(processes[i])) end(i, {.ending = *ending});
  }
}

HostId Machine::add_host() {
  hosts.emplace_back();
  return HostId{std::ssize(hosts)};
}

void Machine::kill_host(std::size_t host) {
  if (hosts.at(host).state != Host::State::kAlive) return;
  hosts[host].state = Host::State::kKilled;
  tell_if_gone(hosts[host]);
}

void Machine::tell_if_gone(Host& host) {
  if (host.state == Host::State::kAlive || !std::exchange(host.watched, false)) return;
  events.insert(events.begin(), HostLeft{host.run.value()});
}

void Machine::watch_host(HostId id, const RunId& run) {
  brink();
  host(id).run = run;
  host(id).watched = true;
  tell_if_gone(host(id));
}

void Machine::carry_out_cancels() {
  end_each([](const Process& process) {
    return process.cancelled ? std::optional(Ending::kCancelled) : std::nullopt;
  });
}

void Machine::carry_out_releases() {
  for (const SandboxId& id : std::exchange(releasing, {})) {
    end_each([&](const Process& process) {
      return process.spec.sandbox == id ? std::optional(Ending::kSandboxExpired) : std::nullopt;
    });
    leftovers.erase(id);
    events.emplace_back(SandboxReleased{id});
  }
}

Duration Machine::time_to_deadline() const {
  Duration next = Duration::max();
  for (const Process& each : processes) next = std::min(next, FakeExecutor::deadline(each).first);
  return next - clock.up;
}

void Machine::pass(Duration time) {
  clock.pass(time);
  elapsed += time;
  end_each([&](const Process& process) {
    const auto [at, ending] = FakeExecutor::deadline(process);
    return at <= clock.up ? std::optional(ending) : std::nullopt;
  });
}

void Machine::reboot(bool results_survive) {
  processes.clear();
  leftovers.clear();
  for (Host& each : hosts) each.state = Host::State::kRebooted;
  clock.up = std::chrono::seconds(20);
  clock.boot += '+';
  if (results_survive) return;
  for (const AttemptId& id : std::exchange(on_disk_, {})) results.erase(id);
}

void Machine::recover(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open) {
  events.clear();
  releasing.clear();
  for (Host& each : hosts) each.watched = false;
  for (const SandboxId& id : inhabited()) {
    promise(std::ranges::count(open, id) > 0, "The rows have lost a live sandbox", id.text());
  }
  for (const Orphan& orphan : orphans) {
    const auto is_it = [&](const Process& process) { return process.spec.id == orphan.id; };
    if (on_disk_.contains(orphan.id)) {
      events.emplace_back(AttemptEnded{orphan.id, results.at(orphan.id)});
    } else if (std::ranges::any_of(processes, is_it)) {
      promise(orphan.same_boot, "A live attempt is taken for another boot's", orphan.id.text());
    } else if (orphan.same_boot) {
      events.emplace_back(AttemptUnstarted{orphan.id});
    } else {
      events.emplace_back(AttemptEnded{orphan.id, {.ending = Ending::kLost, .inline_log = ""}});
    }
  }
  brink();
}

void Machine::start(AttemptSpec spec) {
  brink();
  if (spec.executor == ExecutorKind::kLocal && is_set(spec.host) &&
      host(spec.host).state != Host::State::kAlive) {
    events.emplace_back(AttemptUnstarted{spec.id});
    return;
  }
  for (const Host& each : hosts) {
    if (each.run != spec.id.run || spec.executor != ExecutorKind::kLocal) continue;
    promise(each.state != Host::State::kKilled || spec.is_clean_up,
            "A run goes on without its caller", spec.id.text());
    promise(each.state != Host::State::kAlive || is_set(spec.host),
            "The daemon runs a step of an attached run", spec.id.text());
  }
  promise(ever_started_.insert(spec.id).second, "An attempt runs twice", spec.id.text());
  promise(std::ranges::count(releasing, spec.sandbox) == 0,
          "An attempt starts in a sandbox that is being released", spec.id.text());
  for (const SandboxId& id : inhabited()) {
    promise(id.run != spec.sandbox.run || id == spec.sandbox, "Two sandboxes of a run overlap",
            id.text());
  }
  processes.push_back({{std::move(spec), clock.up}});
  brink();
}

void Machine::cancel(const AttemptId& id, bool /*force*/) {
  brink();
  for (Process& process : processes) process.cancelled = process.cancelled || process.spec.id == id;
  brink();
}

void Machine::forget(const AttemptId& id) {
  brink();
  on_disk_.erase(id);
  brink();
}

void Machine::release(const SandboxId& id) {
  brink();
  releasing.push_back(id);
  brink();
}

void Machine::discard(const SandboxId& id) {
  brink();
  promise(!inhabited().contains(id), "A sandbox is dropped with a process in it", id.text());
}

std::set<SandboxId> Machine::inhabited() const {
  std::set<SandboxId> all = leftovers;
  for (const Process& process : processes) all.insert(process.spec.sandbox);
  return all;
}

}  // namespace flow::test

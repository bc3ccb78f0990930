#include "cli/client/local_daemon.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <system_error>

#include "cli/client/reply.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/program.hpp"
#include "shared/os/unix_socket.hpp"
#include "shared/protocol/admin.hpp"
#include "shared/protocol/home_lock.hpp"

namespace flow {
namespace {

/// A system error here means that the daemon cannot be reached, and flowctl's exit code says so.
template <typename Action>
auto reaching_daemon(const Action& action) {
  try {
    return action();
  } catch (const std::system_error& error) {
    throw Error(ErrorKind::kUnavailable, "unreachable",
                fmt::format("Cannot reach flowd: {}", error.what()));
  }
}

/// A request holds this process's environment, so it goes to no other user.
Fd if_own_user(const Home& home, Fd connection) {
  if (!connection || peer_of(connection.get()).uid == ::geteuid()) return connection;
  throw Error(ErrorKind::kUnavailable, "bad_home",
              home.socket() + " is served by another user: remove it");
}

Fd connect_if_listening(const Home& home) {
  return home.exists() ? if_own_user(home, connect_unix(home.socket())) : Fd();
}

Fd start_daemon_in_turn(const Home& home, const HomeLock& turn) {
  // More than once only where a daemon is killed as soon as it has started.
  constexpr int kMostStarts = 20;
  for (int starts = 0; starts < kMostStarts; ++starts) {
    if (Fd connection = if_own_user(home, turn.connect_to_daemon())) return connection;
    spawn_daemon(home, turn);
  }
  throw Error(ErrorKind::kUnavailable, "unreachable",
              "flowd stops as soon as it starts: see " + home.log());
}

/// Nothing where the daemon died before it answered.
std::optional<StopReply> ask_daemon_to_stop(const Fd& connection, StopReason reason) {
  constexpr std::array kNames = {"stop", "restart", "upgrade"};
  const Json body = {{"reason", kNames.at(static_cast<std::size_t>(reason))}};
  CallHeaders headers;
  headers.emplace_back("X-Flow-Version", FLOW_VERSION);
  const std::string request =
      format_local_request({"POST", "/v1/daemon/stop", dump_json(body)}, headers);
  // So little goes in one piece, and a peer that has gone shows in the reply.
  ::send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL);
  ReplyDecoder reply;
  std::array<char, 1024> block{};
  for (ssize_t count = 0; (count = ::read(connection.get(), block.data(), block.size())) > 0;) {
    if (auto result = reply.feed({block.data(), static_cast<std::size_t>(count)})) {
      return result->as<StopReply>();
    }
  }
  return std::nullopt;
}

void await_either(const Fd& first, const Fd& second, pid_t daemon) {
  constexpr int kLongestStopMs = 60'000;
  std::array<pollfd, 2> polled = {{{first.get(), POLLIN}, {second.get(), POLLIN}}};
  if (TEMP_FAILURE_RETRY(::poll(polled.data(), polled.size(), kLongestStopMs)) > 0) return;
  throw Error(ErrorKind::kUnavailable, "unreachable",
              fmt::format("flowd has not stopped after a minute. 'kill -9 {}' is safe", daemon));
}

std::optional<pid_t> stop_daemon_in_turn(const Home& home, const HomeLock& turn,
                                         StopReason reason) {
  const Fd connection = if_own_user(home, turn.connect_to_daemon());
  if (!connection) return std::nullopt;
  const pid_t pid = peer_of(connection.get()).pid;
  const Fd process = open_process(pid);
  const auto reply = ask_daemon_to_stop(connection, reason);
  if (reply && !reply->stopping) return std::nullopt;
  if (reply && reply->restarts_itself) {
    if (const Fd back = watch_stop_mark(home)) await_either(back, process, pid);
    if (turn.connect_to_daemon()) return pid;
    throw Error(ErrorKind::kUnavailable, "unreachable",
                "flowd stopped, and failed to start again: see its output");
  }
  // From another pid namespace the process cannot be watched, but its connection can.
  await_either(process ? process : connection, {}, pid);
  return pid;
}

}  // namespace

Fd connect_without_waiting(const Home& home) {
  try {
    if (!home.exists()) return {};
    return if_own_user(home, connect_unix(home.socket(), SOCK_STREAM | SOCK_NONBLOCK));
  } catch (const std::system_error&) {
    return {};
  }
}

Fd connect_to_daemon(const Home& home) {
  return reaching_daemon([&] {
    Fd connection = connect_if_listening(home);
    if (connection || ::access(home.lock().c_str(), F_OK) != 0) return connection;
    return if_own_user(home, HomeLock(home).connect_to_daemon());
  });
}

Fd connect_or_start_daemon(const Home& home) {
  return reaching_daemon([&] {
    if (Fd connection = connect_if_listening(home)) return connection;
    home.create();
    HomeLock lock(home);
    lock.await_turn();
    return start_daemon_in_turn(home, lock);
  });
}

std::string format_local_request(const Call& call, const CallHeaders& headers) {
  std::string request = fmt::format("{} {} HTTP/1.0\r\nContent-Length: {}\r\n", call.method,
                                    call.path_and_query(), call.body.size());
  for (const auto& [name, value] : headers) request += fmt::format("{}: {}\r\n", name, value);
  request.append("\r\n").append(call.body);
  return request;
}

std::optional<pid_t> stop_daemon(const Home& home, StopReason reason) {
  if (reason == StopReason::kStop && !home.exists()) return std::nullopt;
  home.create();
  return reaching_daemon([&] {
    // Holding the turn keeps waiting clients from starting their own flowd in between.
    HomeLock lock(home);
    // The unit stops any daemon first, and does so while the flowctl that starts it has the turn.
    if (reason == StopReason::kStop && !lock.connect_to_daemon()) return std::optional<pid_t>();
    lock.await_turn();
    const std::optional<pid_t> stopped = stop_daemon_in_turn(home, lock, reason);
    if (reason != StopReason::kStop) start_daemon_in_turn(home, lock);
    return stopped;
  });
}

}  // namespace flow

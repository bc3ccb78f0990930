#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "cli/client/transport.hpp"
#include "shared/os/file.hpp"
#include "shared/protocol/home.hpp"

// Reaching, starting and stopping the daemon of a home. All of these throw Error.
namespace flow {

/// No descriptor where none runs.
Fd connect_to_daemon(const Home& home);
Fd connect_or_start_daemon(const Home& home);
/// The usual case, which needs no thread. Gives no descriptor where one of the above would wait.
Fd connect_without_waiting(const Home& home);

/// With HTTP/1.0 a stream comes without chunks, so its bytes are relayed as they are read.
std::string format_local_request(const Call& call, const CallHeaders& headers);

enum class StopReason : std::uint8_t {
  kStop,
  kRestart,
  kUpgrade,  ///< A restart, but only of one that an older or less free flowctl started.
};

/// Returns when the daemon has gone or, but for kStop, when its successor answers. Gives the pid of
/// the daemon that it stopped, if any.
std::optional<pid_t> stop_daemon(const Home& home, StopReason reason);

class HomeLock;

/// Starts flowd with as little of this process as can be: by its unit, else in a systemd scope of
/// its own, else directly. Returns when it serves.
void spawn_daemon(const Home& home, const HomeLock& turn);

struct ServiceUnit {
  std::string name;
  std::string path;
};

/// Writes the systemd user unit that serves this home, or writes it anew.
ServiceUnit install_service_unit(const Home& home);

}  // namespace flow

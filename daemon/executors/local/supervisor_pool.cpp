#include "daemon/executors/local/supervisor_pool.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "shared/base/error.hpp"
#include "shared/os/retry.hpp"
#include "shared/os/unix_socket.hpp"
#include "shared/supervisor/channel.hpp"

namespace flow {

Fd SupervisorPool::take_idle() {
  Fd channel = std::move(idle_.back());
  idle_.pop_back();
  return channel;
}

Fd SupervisorPool::take_fresh() {
  auto [ours, theirs] = make_channel();
  requests_.push_back(std::move(theirs));
  send_requests();
  poller_.add(ours.get());
  return std::move(ours);
}

void SupervisorPool::trim(std::size_t most_idle) {
  while (idle_.size() > most_idle) {
    drop(std::move(idle_.front()));
    idle_.erase(idle_.begin());
  }
}

void SupervisorPool::attend(int fd) {
  if (fd == launcher_.socket()) {
    try {
      send_requests();
    } catch (const std::system_error&) {
      return;  // Each closed channel tells its attempt.
    }
    return;
  }
  const auto idle = std::ranges::find(idle_, fd, &Fd::get);
  if (idle == idle_.end() || receive_message(fd, MSG_DONTWAIT).kind != MessageKind::kClosed) return;
  drop(std::move(*idle));
  idle_.erase(idle);
}

void SupervisorPool::send_requests() try {
  if (std::exchange(awaits_room_, false)) poller_.remove(launcher_.socket());
  for (bool restarted = false; !requests_.empty();) {
    const int channel = requests_.front().get();
    const bool sent = send_packet(launcher_.socket(), "1", {&channel, 1});
    if (!sent && errno == EAGAIN) {
      poller_.add(launcher_.socket(), EPOLLOUT);
      awaits_room_ = true;
      return;
    }
    if (!sent && (errno == EPIPE || errno == ECONNRESET) && !std::exchange(restarted, true)) {
      launcher_.restart();
    } else if (sent) {
      requests_.pop_front();
    } else {
      throw_errno("Cannot reach the launcher");
    }
  }
} catch (const std::system_error& error) {
  for (const Fd& request : std::exchange(requests_, {})) {
    if (is_shortage(error.code())) send_message(request.get(), MessageKind::kShortage);
  }
  throw;
}

}  // namespace flow

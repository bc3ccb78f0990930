#include "shared/protocol/home_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>

#include "shared/base/error.hpp"
#include "shared/os/unix_socket.hpp"

namespace flow {
namespace {

constexpr off_t kDaemonLockByte = 0;
constexpr off_t kTurnLockByte = 1;
constexpr std::chrono::seconds kLongestWithoutSocket{10};

struct flock lock_on_byte(off_t byte) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

std::string stop_mark_path(const Home& home) { return home.file("flowd.stopped"); }

/// A FIFO: its last writer's close wakes any number of readers, where inotify allows a user 128.
/// Those who wait make it, so a home at rest has no file that would block a program that reads it.
std::string stop_watchers_path(const Home& home) { return home.file("flowd.awaited"); }

bool has_stop_mark(const Home& home) { return ::access(stop_mark_path(home).c_str(), F_OK) == 0; }

}  // namespace

HomeLock::HomeLock(const Home& home)
    : home_(home), file_(open_file(home.lock(), O_RDWR | O_CREAT)) {}

std::optional<pid_t> HomeLock::daemon() const {
  struct flock lock = lock_on_byte(kDaemonLockByte);
  if (::fcntl(file_.get(), F_GETLK, &lock) != 0) throw_errno("Cannot lock flowd.lock");
  return lock.l_type == F_UNLCK ? std::nullopt : std::optional(lock.l_pid);
}

std::optional<pid_t> HomeLock::claim_for_daemon() {
  struct flock lock = lock_on_byte(kDaemonLockByte);
  while (::fcntl(file_.get(), F_SETLK, &lock) != 0) {
    if (errno != EAGAIN && errno != EACCES) throw_errno("Cannot lock flowd.lock");
    if (const Fd other = connect_to_daemon()) return peer_of(other.get()).pid;
  }
  return std::nullopt;
}

Fd HomeLock::connect_to_daemon() const {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWithoutSocket;
  while (const std::optional<pid_t> holder = daemon()) {
    if (Fd connection = connect_unix(home_.socket())) return connection;
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error(ErrorKind::kUnavailable, "unreachable",
                  fmt::format("flowd (pid {0}) holds {1} but has no socket there. If it is not "
                              "still starting, 'kill -9 {0}' is safe",
                              *holder, home_.path()));
    }
    // No one call waits for whichever comes first, the socket or the end of the lock.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return {};
}

void HomeLock::await_turn() {
  struct flock lock = lock_on_byte(kTurnLockByte);
  if (TEMP_FAILURE_RETRY(::fcntl(file_.get(), F_SETLKW, &lock)) != 0) {
    throw_errno("Cannot lock flowd.lock");
  }
}

bool HomeLock::is_deleted() const {
  struct stat status{};
  return ::fstat(file_.get(), &status) == 0 && status.st_nlink == 0;
}

bool HomeLock::is_in_place() const {
  struct stat held{};
  struct stat named{};
  return ::fstat(file_.get(), &held) == 0 && ::stat(home_.lock().c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

void set_stop_mark(const Home& home) {
  // Where this fails, as on a full disk, the daemon must still stop.
  ::mknod(stop_mark_path(home).c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
}

void clear_stop_mark(const Home& home) {
  ::unlink(stop_mark_path(home).c_str());
  const Fd writer(::open(stop_watchers_path(home).c_str(), O_RDWR | O_CLOEXEC));
  if (writer) ::unlink(stop_watchers_path(home).c_str());
}

Fd watch_stop_mark(const Home& home) {
  if (!has_stop_mark(home)) return {};
  ::mkfifo(stop_watchers_path(home).c_str(), S_IRUSR | S_IWUSR);
  Fd reader(::open(stop_watchers_path(home).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  // If the mark is still there, whoever clears it will find this reader.
  return has_stop_mark(home) ? std::move(reader) : Fd();
}

}  // namespace flow

#include "shared/protocol/home_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "shared/base/error.hpp"

namespace flow {
namespace {

constexpr off_t kDaemonLockByte = 0;
constexpr off_t kTurnLockByte = 1;

struct flock lock_on_byte(off_t byte) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

std::string stop_mark_path(const Home& home) { return home.file("flowd.stopped"); }

/// A FIFO: its last writer's close wakes any number of readers, where inotify allows a user 128.
/// Those who wait make it, so a home at rest has no file that would block a program that reads it.
std::string stop_watchers_path(const Home& home) { return home.file("flowd.awaited"); }

bool has_stop_mark(const Home& home) { return ::access(stop_mark_path(home).c_str(), F_OK) == 0; }

}  // namespace

HomeLock::HomeLock(const Home& home) : file_(open_file(home.lock(), O_RDWR | O_CREAT)) {}

std::optional<pid_t> HomeLock::claim_for_daemon() {
  struct flock lock = lock_on_byte(kDaemonLockByte);
  if (::fcntl(file_.get(), F_SETLK, &lock) == 0) return std::nullopt;
  if (errno != EAGAIN && errno != EACCES) throw_errno("Cannot lock flowd.lock");
  ::fcntl(file_.get(), F_GETLK, &lock);
  return lock.l_pid;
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

#include "shared/home_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "shared/error.hpp"

namespace flow {
namespace {

constexpr off_t kDaemonLockByte = 0;
constexpr off_t kTurnLockByte = 1;

struct flock lock_on_byte(off_t byte) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

bool has_no_name(const Fd& file) {
  struct stat status{};
  return ::fstat(file.get(), &status) == 0 && status.st_nlink == 0;
}

/// A FIFO: its last writer's close wakes any number of readers, where inotify allows a user 128.
std::string stop_mark_path(const Home& home) { return home.file("flowd.stopped"); }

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

bool HomeLock::is_deleted() const { return has_no_name(file_); }

void set_stop_mark(const Home& home) {
  // Where this fails, as on a full disk, the daemon must still stop.
  ::mkfifo(stop_mark_path(home).c_str(), S_IRUSR | S_IWUSR);
}

void clear_stop_mark(const Home& home) {
  const Fd writer(::open(stop_mark_path(home).c_str(), O_RDWR | O_CLOEXEC));
  if (writer) ::unlink(stop_mark_path(home).c_str());
}

Fd watch_stop_mark(const Home& home) {
  Fd reader(::open(stop_mark_path(home).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (has_no_name(reader)) return {};
  return reader;
}

}  // namespace flow

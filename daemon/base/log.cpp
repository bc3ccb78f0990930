#include "daemon/base/log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <system_error>

#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

constexpr off_t kLogRotationBytes = off_t{16} << 20;

struct LogFile {
  std::mutex mutex;
  std::string path;
  Fd file;
  off_t size = 0;

  void open() {
    file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
    size = ::lseek(file.get(), 0, SEEK_END);
  }

  void append(const std::string& line) {
    if (size >= kLogRotationBytes && std::rename(path.c_str(), (path + ".1").c_str()) == 0) open();
    write_all(file.get(), line);
    size += static_cast<off_t>(line.size());
  }
};

LogFile& log_file() {
  static auto* const log = new LogFile;  // Never destroyed: threads may log during exit.
  return *log;
}

}  // namespace

void open_log(const std::string& path) {
  const std::scoped_lock lock(log_file().mutex);
  log_file().path = path;
  log_file().open();
}

void log_event(std::string_view event, Json fields) {
  fields["event"] = event;
  fields["time"] = format_time(wall_now());
  const std::string line = dump_json(fields) + '\n';
  LogFile& log = log_file();
  const std::scoped_lock lock(log.mutex);
  if (!log.file) return;
  try {
    log.append(line);
  } catch (const std::system_error&) {
    // A full disk must not stop the work that is being logged; only take back a half line.
    std::ignore = ::ftruncate(log.file.get(), log.size);
  }
}

}  // namespace flow

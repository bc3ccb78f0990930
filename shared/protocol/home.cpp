#include "shared/protocol/home.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/os/mounts.hpp"

namespace flow {
namespace {

Error unusable_home(const std::string& path, std::string_view problem) {
  return {ErrorKind::kUnavailable, "bad_home",
          fmt::format("Cannot keep state in {}: {}", path, problem)};
}

Error home_call_failed(const std::string& path) {
  return unusable_home(path, std::generic_category().message(errno) +
                                 ". Set FLOW_HOME to a folder that you can write");
}

/// The mode of a home that is safe to use; nothing where there is none.
std::optional<mode_t> checked_home_mode(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return std::nullopt;
    throw home_call_failed(path);
  }
  // Whoever owns a link can point it elsewhere at any time.
  const bool foreign_link = status.st_uid != ::geteuid() && status.st_uid != 0;
  if (S_ISLNK(status.st_mode) && !foreign_link && ::stat(path.c_str(), &status) != 0) {
    throw home_call_failed(path);
  }
  if (status.st_uid != ::geteuid()) {
    throw unusable_home(path, fmt::format("it belongs to another user (uid {}). Set FLOW_HOME to "
                                          "a folder of your own",
                                          status.st_uid));
  }
  if (!S_ISDIR(status.st_mode)) {
    throw unusable_home(path, "it is not a folder. Set FLOW_HOME to a folder");
  }
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw unusable_home(path,
                        "other users can write to it. Check what it holds, then chmod 700 it");
  }
  return status.st_mode;
}

void make_private_folders(const std::string& path) {
  if (::mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST) return;
  if (errno != ENOENT) throw home_call_failed(path);
  make_private_folders(std::filesystem::path(path).parent_path());
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw home_call_failed(path);
}

}  // namespace

std::string user_folder() {
  const char* folder = std::getenv("HOME");
  if (folder != nullptr && *folder == '/') return folder;
  if (const passwd* user = ::getpwuid(::geteuid())) return user->pw_dir;
  throw invalid("HOME is not set: set it, or set FLOW_HOME to a folder for flowd's state");
}

Home Home::locate() {
  const char* chosen = std::getenv("FLOW_HOME");
  if (chosen == nullptr || *chosen == '\0') return usual();
  std::string path = std::filesystem::absolute(chosen);
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return Home(std::move(path));
}

Home Home::usual() { return Home(std::filesystem::path(user_folder()) / ".local/state/flowd"); }

bool Home::has_service() const { return ::access(service_link().c_str(), F_OK) == 0; }

bool Home::exists() const { return checked_home_mode(path_).has_value(); }

void Home::create() const {
  make_private_folders(path_);
  // SQLite's log, the socket and the locks all work only among the processes of one machine.
  if (const auto type = network_filesystem_of(path_)) {
    throw unusable_home(
        path_, fmt::format(
                   "it is on a network filesystem ({}), where its database could be damaged. Set "
                   "FLOW_HOME to a folder on this machine's own disk, such as /var/tmp/flowd-$USER",
                   *type));
  }
  const mode_t mode = checked_home_mode(path_).value_or(0);
  if ((mode & (S_IRWXG | S_IRWXO)) != 0 && ::chmod(path_.c_str(), S_IRWXU) != 0) {
    throw home_call_failed(path_);
  }
}

}  // namespace flow

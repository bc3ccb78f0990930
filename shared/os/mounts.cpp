#include "shared/os/mounts.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <system_error>

#include "shared/base/split.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

constexpr auto kNetworkFilesystems = std::to_array<std::string_view>(
    {"nfs", "nfs4", "cifs", "smb3", "afs", "ceph", "lustre", "gpfs", "beegfs", "panfs", "wekafs",
     "fuse.sshfs", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse"});

}  // namespace

std::optional<std::string> network_filesystem_in(std::string_view mounts, dev_t device) {
  const std::string wanted = std::to_string(major(device)) + ':' + std::to_string(minor(device));
  while (!mounts.empty()) {
    // Two ids, the device, and after a dash the type. Blanks in a path are escaped.
    std::string_view line = take_until(mounts, '\n');
    take_until(line, ' ');
    take_until(line, ' ');
    if (take_until(line, ' ') != wanted || !line.contains(" - ")) continue;
    line.remove_prefix(line.find(" - ") + 3);
    const std::string_view type = take_until(line, ' ');
    if (std::ranges::contains(kNetworkFilesystems, type)) return std::string(type);
  }
  return std::nullopt;
}

std::optional<std::string> network_filesystem_of(const std::string& path) try {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return network_filesystem_in(read_file("/proc/self/mountinfo", SIZE_MAX), status.st_dev);
} catch (const std::system_error&) {
  return std::nullopt;
}

}  // namespace flow

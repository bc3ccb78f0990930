#include "shared/os/mounts.hpp"

#include <doctest/doctest.h>
#include <sys/sysmacros.h>

namespace flow {

TEST_CASE("a network filesystem is told by its device's line among the mounts") {
  constexpr std::string_view kMounts =
      "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
      "40 22 0:51 / /home rw shared:9 master:2 - nfs4 files:/home rw,vers=4.2\n"
      "41 22 0:5 / /a\\040-\\040nfs rw - tmpfs nfs rw\n"
      "42 22 0:52 / /far rw - fuse.sshfs far: rw\n";
  CHECK(network_filesystem_in(kMounts, makedev(0, 51)) == "nfs4");
  CHECK(network_filesystem_in(kMounts, makedev(0, 52)) == "fuse.sshfs");
  CHECK_FALSE(network_filesystem_in(kMounts, makedev(8, 1)));
  CHECK_FALSE(network_filesystem_in(kMounts, makedev(0, 5)));
  CHECK_FALSE(network_filesystem_of("/proc"));
}

}  // namespace flow

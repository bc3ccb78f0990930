#include "shared/protocol/host_link.hpp"

#include <fcntl.h>

#include <cstring>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/folders.hpp"

namespace flow {
namespace {

constexpr const char* kHostsLockName = "hosts.lock";

struct flock lock_of_host(HostId host) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = number_of(host), .l_len = 1};
}

}  // namespace

Fd hold_presence(const Home& home, HostId host) {
  Fd file = open_file(home.file(kHostsLockName), O_RDWR | O_CREAT);
  struct flock lock = lock_of_host(host);
  if (::fcntl(file.get(), F_SETLK, &lock) != 0) throw_errno("Cannot lock hosts.lock");
  return file;
}

bool is_present(const Home& home, HostId host) {
  const Fd file = open_if_present(home.file(kHostsLockName), O_RDWR);
  if (!file) return false;
  struct flock lock = lock_of_host(host);
  if (::fcntl(file.get(), F_OFD_GETLK, &lock) != 0) throw_errno("Cannot lock hosts.lock");
  return lock.l_type != F_UNLCK;
}

HostId new_host_id() {
  std::uint64_t bits = 0;
  std::memcpy(&bits, random_bytes(sizeof bits).data(), sizeof bits);
  return HostId{static_cast<std::int64_t>(bits >> 2U) + 1};
}

}  // namespace flow

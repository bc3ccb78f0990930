#include "daemon/store/reserve.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

#include "shared/os/file.hpp"

namespace flow {
namespace {

constexpr off_t kReserveBytes = Reserve::kLargestFileBytes / 2;

/// Commits can go on in space that SQLite's log has already, though no step could store a byte.
bool disk_is_full_at(const std::string& path) {
  constexpr std::uint64_t kLeastFreeBytes = 256 << 10;
  struct statvfs disk{};
  if (::statvfs(path.c_str(), &disk) != 0 || disk.f_blocks == 0) return false;  // It cannot say.
  return (::geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < kLeastFreeBytes;
}

}  // namespace

Reserve::Reserve(std::string path) : path_(std::move(path)) { replenish(); }

bool Reserve::spend() {
  ::unlink(path_.c_str());
  return std::exchange(held_, false);
}

bool Reserve::replenish() {
  if (path_.empty()) return true;
  if (held_) return !disk_is_full_at(path_);
  const Fd file(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  // Twice as much must be free, or the next run would fill the disk again at once.
  held_ = file && ::posix_fallocate(file.get(), 0, kLargestFileBytes) == 0 &&
          ::ftruncate(file.get(), kReserveBytes) == 0;
  if (!held_) spend();
  return held_;
}

}  // namespace flow

#include "daemon/store/reserve.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "shared/file.hpp"

namespace flow {
namespace {

constexpr off_t kReserveBytes = off_t{2} << 20;

}  // namespace

Reserve::Reserve(std::string path) : path_(std::move(path)) { replenish(); }

bool Reserve::spend() {
  ::unlink(path_.c_str());
  return std::exchange(held_, false);
}

bool Reserve::replenish() {
  if (held_) return true;
  const Fd file(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  // Twice as much must be free, or the next run would fill the disk again at once.
  held_ = file && ::posix_fallocate(file.get(), 0, 2 * kReserveBytes) == 0 &&
          ::ftruncate(file.get(), kReserveBytes) == 0;
  if (!held_) spend();
  return held_;
}

}  // namespace flow

#pragma once

#include <string>

namespace flow {

/// Disk space set aside, so that runs can still end, and be cancelled or pruned, on a full disk.
class Reserve {
 public:
  /// What `replenish` needs for a moment.
  static constexpr std::size_t kLargestFileBytes = std::size_t{4} << 20;

  /// With no path there is no disk, and always room.
  explicit Reserve(std::string path);

  /// Gives the space back to the disk. False where none was held.
  bool spend();
  /// Whether the disk has room beside this space, which is taken again if it was spent.
  bool replenish();

 private:
  std::string path_;
  bool held_ = false;
};

}  // namespace flow

#pragma once

#include <stdexcept>
#include <string>

namespace flow {

/// The database could not read or write. Never an Error, so no transition mistakes it for a fault
/// of the flow.
class StorageError : public std::runtime_error {
 public:
  StorageError(const std::string& message, bool disk_full)
      : std::runtime_error(message), disk_full_(disk_full) {}
  [[nodiscard]] bool disk_full() const { return disk_full_; }

 private:
  bool disk_full_;
};

}  // namespace flow

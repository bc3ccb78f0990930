#include "daemon/store/readers.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxReaders = 4;

}  // namespace

Readers::Lease::Lease(Readers& readers) : owner(readers) {
  std::unique_lock lock(owner.mutex_);
  owner.returned_.wait(lock, [&] { return owner.leased_ < kMaxReaders; });
  if (owner.idle_.empty()) {
    db = std::make_unique<Database>(owner.path_, Database::Mode::kRead);
  } else {
    db = std::move(owner.idle_.back());
    owner.idle_.pop_back();
  }
  ++owner.leased_;
}

Readers::Lease::~Lease() {
  try {
    db->roll_back();
  } catch (const StorageError&) {
    db.reset();
  }
  const std::scoped_lock lock(owner.mutex_);
  if (db) owner.idle_.push_back(std::move(db));
  --owner.leased_;
  owner.returned_.notify_one();
}

}  // namespace flow

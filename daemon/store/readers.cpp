#include "daemon/store/readers.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxReaders = 4;

}  // namespace

Readers::Lease::Lease(Readers& readers, bool for_page) : owner(readers), is_for_page(for_page) {
  std::unique_lock lock(owner.mutex_);
  (for_page ? owner.returned_for_pages_ : owner.returned_).wait(lock, [&] {
    return owner.leased_ < kMaxReaders && (!for_page || owner.leased_for_pages_ < kMaxReaders / 2);
  });
  if (owner.idle_.empty()) {
    db = std::make_unique<Database>(owner.path_, Database::Mode::kRead);
  } else {
    db = std::move(owner.idle_.back());
    owner.idle_.pop_back();
  }
  ++owner.leased_;
  if (for_page) ++owner.leased_for_pages_;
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
  if (is_for_page) --owner.leased_for_pages_;
  owner.returned_.notify_one();
  owner.returned_for_pages_.notify_one();
}

}  // namespace flow

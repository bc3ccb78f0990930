#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/store/database.hpp"

namespace flow {

/// A few read-only connections for any thread, so that reading never holds up the writer.
class Readers {
 public:
  explicit Readers(std::string path) : path_(std::move(path)) {}

  /// Calls `visit(Database&)` on one snapshot. It must not wait, stream or call `read` again.
  template <typename Visit>
  auto read(Visit visit) {
    const Lease lease(*this);
    lease.db->begin_read();
    return visit(*lease.db);
  }

  /// The same for one page of a long read. However many of those go on, they leave half of the
  /// connections to short reads.
  template <typename Visit>
  auto read_page(const Visit& visit) {
    const Lease lease(*this, true);
    lease.db->begin_read();
    return visit(*lease.db);
  }

 private:
  struct Lease {
    explicit Lease(Readers& readers, bool for_page = false);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Readers& owner;
    bool is_for_page;
    std::unique_ptr<Database> db;
  };

  std::string path_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::condition_variable returned_for_pages_;
  std::vector<std::unique_ptr<Database>> idle_;
  std::size_t leased_ = 0;
  std::size_t leased_for_pages_ = 0;
};

}  // namespace flow

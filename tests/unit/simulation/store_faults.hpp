#pragma once

namespace flow::test {

/// Makes SQLite fail on every writing connection that is opened while this exists.
class StoreFaults {
 public:
  StoreFaults();
  StoreFaults(const StoreFaults&) = delete;
  StoreFaults& operator=(const StoreFaults&) = delete;
  ~StoreFaults();

  int commits_to_fail = 0;
  int work_until_failure = 0;  ///< Where set, a statement fails about this far into a transaction.
  bool struck = false;
};

}  // namespace flow::test

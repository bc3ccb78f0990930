#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/store/records.hpp"
#include "tests/unit/simulation/journal.hpp"
#include "tests/unit/simulation/random_flow.hpp"

namespace flow::test {

/// The promises of each organization's one pool. Its use is judged by steps and attempts, not by
/// its own rows. Everything throws Violation.
class PoolModel {
 public:
  explicit PoolModel(const Plans& plans) : plans_(plans) {}

  void observe(const Entry& entry);
  void check_rest() const;

 private:
  struct Pool {
    std::int64_t size = 0;
    std::vector<std::int64_t> line;  ///< Steps, in order of arrival.
  };

  struct User {
    std::string org;
    Phase phase = Phase::kReady;
    bool running = false;
    /// The pool's largest size since its attempt fell due, as a smaller one takes no place back.
    std::int64_t room = 0;
  };

  void resize(const Entry& entry);
  void start_attempt(User& user, const Entry& entry);

  const Plans& plans_;
  std::map<std::string, Pool> pools_;
  std::map<std::int64_t, User> users_;  ///< The open steps that name the pool.
};

}  // namespace flow::test

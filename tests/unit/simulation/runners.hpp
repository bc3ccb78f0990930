#pragma once

#include <map>
#include <optional>
#include <vector>

#include "daemon/engine/admission/leases.hpp"
#include "tests/unit/simulation/journal.hpp"
#include "tests/unit/simulation/model.hpp"

namespace flow::test {

/// The other machines that hold leases, and the promises about them. A runner goes by true time and
/// by the figures in docs/fleet.md, and knows only what the server has answered.
class Runners {
 public:
  static constexpr Duration kLease = std::chrono::seconds(30);
  static constexpr const char* kHolder = "holder";

  struct Runner {
    AttemptId attempt;
    std::string org;
    Duration granted{};
    std::optional<Duration> renewed;
    bool cut_off = false;
    bool finished = false;  ///< Its command has ended by itself.
    bool told_to_stop = false;
  };

  Runners(const Machine& machine, Tally& tally) : machine_(machine), tally_(tally) {}

  std::vector<Runner> all;  ///< Those whose attempts are open, in order of their grants.

  void observe(const Entry& entry);
  void note_restart() { daemon_start_ = machine_.elapsed; }
  void renew(Leases& leases);
  /// When the next that has a link will want to renew.
  [[nodiscard]] Duration time_to_renewal() const;
  [[nodiscard]] bool is_running(const Runner& runner) const;
  void check_rest() const;

 private:
  const Machine& machine_;
  Tally& tally_;
  std::int64_t fence_ = 0;
  Duration daemon_start_{};
};

}  // namespace flow::test

#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "daemon/api/services.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/http/router.hpp"

namespace flow {

/// Counts since the daemon started. They are in memory, so a scrape costs nothing for history and a
/// run writes nothing for them.
class RunTallies final : public Extension {
 public:
  struct Ended {
    std::int64_t runs = 0;
    Duration time{};
  };
  struct FlowLabels {
    std::string name;
    std::string project;

    auto operator<=>(const FlowLabels&) const = default;
  };
  struct OfOrg {
    std::map<std::pair<FlowLabels, RunStatus>, Ended> ended;
    std::map<std::pair<FlowLabels, std::string>, std::int64_t> refused;  ///< By limit.
  };

  void end_committed(const RunRecord& run) override;
  void run_refused(const RunRecord& run, const std::string& limit) override;

  OfOrg of(const std::string& org);

 private:
  std::mutex mutex_;
  std::map<std::string, OfOrg> by_org_;
};

void add_metrics_routes(Router& router, Services& services, RunTallies& tallies);

}  // namespace flow

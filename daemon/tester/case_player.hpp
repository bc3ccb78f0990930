#pragma once

#include <map>
#include <string>

#include "daemon/tester/history.hpp"
#include "daemon/tester/virtual_world.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/testing/test_file.hpp"

namespace flow {

/// Starts a case's runs, and acts out its mocks until nothing more can happen.
class CasePlayer final : private Director {
 public:
  /// No other case may have used `org`, which keeps this one's budgets and signals apart.
  CasePlayer(VirtualWorld& world, const TestedFlows& flows, const TestCase& test, Caller caller,
             std::string org);

  CaseHistory play();

 private:
  std::optional<Pretence> pretend(const AttemptSpec& spec) override;
  [[nodiscard]] bool is_server(const AttemptId& id) const override;
  void really_ended(const AttemptId& id, const std::string& output) override;
  std::optional<Target> child_instead(Transaction& tx, const ActiveStep& step) override;

  void make_pools();
  void start_run(const TestStart& start);
  Target store_tested(Transaction& tx, const TestedFlow& tested);
  Target store_stand_in(Transaction& tx, const std::string& folder, const std::string& name,
                        const Flow* original);
  const Place& place_of(const std::string& file);

  /// For the step's next attempt or turn. Null where it has none.
  const Mock* next_mock(const StepRecord& step, const std::string& path);
  /// The same, and that one is then used up.
  const Mock* take_mock(const StepRecord& step, const std::string& path);
  [[nodiscard]] bool is_real(const std::string& path) const;
  void note_gifts(const StepRecord& step, const std::string& path, const AttemptSpec& spec);
  void plan_answers();
  void answer(StepKey key, const Mock& mock);

  VirtualWorld& world_;
  Database& db_;
  const TestedFlows& flows_;
  const TestCase& test_;
  Caller caller_;
  std::string org_;
  CaseHistory history_;

  /// By the top run and the path.
  std::map<std::pair<RunKey, std::string>, std::size_t> turns_;
  std::map<StepKey, const Mock*> latest_mock_;  ///< Of commands and `flow` steps.
  std::set<StepKey> seen_waits_;
  std::map<std::string, Place> places_;
};

}  // namespace flow

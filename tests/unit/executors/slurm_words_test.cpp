// What versions of Slurm say, other than the one that tests/slurm runs.

#include <doctest/doctest.h>

#include "daemon/executors/slurm/job.hpp"

namespace flow {
namespace {

QueuedJob listed_job(const std::string& line) { return parse_slurm_queue(line).begin()->second; }

TEST_CASE("a job's exit code is understood in its old and new forms") {
  const auto explain = [](const std::string& code) {
    const QueuedJob job =
        listed_job("7|flow-a|FAILED|node1|" + code + "|main|normal|NonZeroExitCode");
    return explain_unclaimed(Spool("/nonexistent"), AttemptId{}, job, "/opt/flowd").detail;
  };
  for (const char* code : {"24832", "97:0"}) CHECK(explain(code).contains("cannot see the spool"));
  for (const char* code : {"25088", "98:0"}) CHECK(explain(code).contains("cannot see /opt/flowd"));
  for (const char* code : {"9", "0:9"}) CHECK(explain(code).contains("ended without a result"));
}

TEST_CASE("a job is impossible only where it has nowhere else to go") {
  const auto is_impossible = [](const std::string& ending) {
    return listed_job("7|flow-a|PENDING||0:0|" + ending).is_impossible();
  };
  for (const std::string reason : {"PartitionTimeLimit", "QOSMaxWallDurationPerJobLimit",
                                   "AssocMaxCpuPerNode", "QOSMinGRES"}) {
    CHECK(is_impossible("short|normal|" + reason));
    CHECK_FALSE(is_impossible("long,short|normal|" + reason));
    CHECK_FALSE(is_impossible("short|high,normal|" + reason));
  }
  CHECK_FALSE(is_impossible("short|normal|QOSMaxJobsPerUserLimit"));
}

TEST_CASE("a full queue and a busy controller pass, and a bad request does not") {
  const std::string policy =
      "\nsbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job "
      "submit limit, user's size and/or time limits)";
  for (const std::string limit : {"AssocGrpSubmitJobsLimit", "QOSGrpSubmitJobsLimit",
                                  "AssocMaxSubmitJobLimit", "MaxSubmitJobsPerAccount"}) {
    CHECK(SlurmReply{.text = limit + policy}.is_passing());
  }
  for (const char* text :
       {"Rate limit exceeded, please retry later", "Unable to establish control machine address",
        "MaxJobCount limit reached"}) {
    CHECK(SlurmReply{.text = text}.is_passing());
  }
  CHECK_FALSE(SlurmReply{.text = "QOSMaxCpuPerJobLimit" + policy}.is_passing());
}

}  // namespace
}  // namespace flow

#include "daemon/executors/slurm/client.hpp"
#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  for (const auto& [name, job] : parse_slurm_queue(bytes)) {
    expect(SlurmReply{.text = job.id}.job_id() == job.id && !job.id.empty(), "an id is a number");
    expect(!(job.has_ended() && job.is_impossible()), "only a waiting job is impossible");
  }
}

// The submitter's dealings with Slurm's queue: what squeue says, and what scancel is to do.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "daemon/executors/slurm/job.hpp"
#include "daemon/executors/slurm/submitter.hpp"
#include "shared/os/folders.hpp"
#include "shared/supervisor/attempt_file.hpp"

namespace flow {
namespace {

/// A name has several jobs only where sbatch lost an answer. Without an id, a living one counts.
const QueuedJob* find_queued(const SlurmQueue& queue, const AttemptPlaced& placed) {
  const QueuedJob* found = nullptr;
  for (auto [each, end] = queue.equal_range(slurm_job_name(placed.id)); each != end; ++each) {
    const QueuedJob& job = each->second;
    if (job.id == placed.job_id) return &job;
    if (placed.job_id.empty() && (found == nullptr || !job.has_ended())) found = &job;
  }
  return found;
}

}  // namespace

void Submitter::ask_queues() {
  queue_polls_.suspend();
  std::set<SlurmClient> clusters;
  for (const auto& [id, job] : jobs_) {
    if (job.stage == Stage::kUnsure || job.stage == Stage::kSubmitted) clusters.insert(job.client);
  }
  orders_due_ = true;  // Those that could not be sent get another try.
  ++round_;
  unanswered_ = clusters.size();
  if (clusters.empty()) queue_polls_.slacken();
  for (const SlurmClient& client : clusters) {
    background_.start([this, client]() -> BackgroundJobs::Sequel {
      return [this, client, reply = client.queue()] {
        accept_queue(client, reply);
        if (--unanswered_ == 0) queue_polls_.slacken();
      };
    });
  }
}

void Submitter::accept_queue(const SlurmClient& client, const SlurmReply& reply) {
  const SlurmQueue queue = parse_slurm_queue(reply.text);
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    Job& job = (next++)->second;
    const bool sent = job.stage == Stage::kUnsure || job.stage == Stage::kSubmitted;
    if (!sent || job.client != client || job.since_round >= round_) continue;
    if (reply.ok) {
      accept_listing(job, find_queued(queue, job.placed));
    } else {
      place(job, {.reason = "Unknown: " + reply.words()});
    }
  }
}

void Submitter::accept_listing(Job& job, const QueuedJob* listed) {
  if (listed != nullptr) {
    job.stage = Stage::kSubmitted;
    job.spec.reset();
    place(job, {.id = listed->id,
                .node = listed->node,
                .reason = listed->has_ended() ? "" : listed->reason});
    if (listed->has_ended()) {
      settle(job, *listed);
    } else if (listed->is_impossible()) {
      forestall(job,
                {.ending = Ending::kUnrunnable,
                 .detail = "Slurm can never start job " + listed->id + " (" + listed->reason +
                           "): lower its resources or its timeout, or name another partition"});
    }
    return;
  }
  const std::string file = site_.spool.attempt(job.id.text());
  const bool began = job.claimed || ::access(file.c_str(), F_OK) == 0;
  if (!began && errno != ENOENT) return;  // Unknown, until the spool can be read again.
  if (job.stage == Stage::kSubmitted || began) {
    settle(job, {.id = job.placed.job_id, .node = job.placed.node});
  } else if (job.spec) {
    job.stage = Stage::kInLine;
    line_.push_back(job.id);
  } else {
    conclude(job, std::nullopt);
  }
}

void Submitter::settle(Job& job, const QueuedJob& ended) try {
  job.left_queue = true;
  if (!job.claimed) {
    const bool never_began =
        forestall(job, explain_unclaimed(site_.spool, job.id, ended, site_.program));
    if (never_began || !job.claimed) return;
  }
  const Fd file = open_if_present(site_.spool.attempt(job.id.text()), O_RDWR);
  auto [begun, supervisor, result] = read_attempt(file.get());
  if (supervisor && job_of_supervisor(*supervisor).id != ended.id) {
    // Its twin, from an sbatch that lost its answer, has claimed the attempt and may still run.
    job.stage = Stage::kSubmitted;
    place(job, job_of_supervisor(*supervisor));
    return;
  }
  const bool slurm_ended_it = !ended.state.empty() && ended.state != "COMPLETED";
  if (!result || result->ending == Ending::kLost ||
      (slurm_ended_it && may_be_slurms_doing(*result))) {
    AttemptResult lost = explain_lost_job(ended);
    if (result) {
      lost.left_files = result->left_files;
      lost.masks = std::move(result->masks);
    }
    result = std::move(lost);
    seal_attempt(file.get(), *result);
  }
  conclude(job, std::move(result));
} catch (const std::system_error& error) {
  // The next look at the queue tries again.
  place(job, {.reason = std::string("Cannot use the Slurm spool: ") + error.what()});
}

void Submitter::send_orders() {
  std::map<Scancel, std::pair<std::vector<std::string>, std::vector<AttemptId>>> scancels;
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    Job& job = (next++)->second;
    if (job.stage == Stage::kSubmitting || job.orders_sent == job.orders.size()) continue;
    if (!job.claimed && forestall(job, {.ending = ending_for(job.orders.front())})) continue;
    const std::string& job_id = job.placed.job_id;
    // A job that has claimed its attempt is ready for signals.
    for (; job.claimed && !job_id.empty() && job.orders_sent < job.orders.size();
         ++job.orders_sent) {
      auto& [job_ids, attempts] = scancels[{job.client, signal_for(job.orders[job.orders_sent])}];
      job_ids.push_back(job_id);
      attempts.push_back(job.id);
    }
  }
  for (auto& [client, job_ids] : std::exchange(unwanted_, {})) {
    scancels[{client, 0}].first = std::move(job_ids);
  }
  for (auto& [scancel, targets] : scancels) {
    run_scancel(scancel, std::move(targets.first), std::move(targets.second));
  }
}

void Submitter::run_scancel(const Scancel& scancel, std::vector<std::string> job_ids,
                            std::vector<AttemptId> attempts) {
  background_.start([this, scancel, job_ids = std::move(job_ids),
                     attempts = std::move(attempts)]() -> BackgroundJobs::Sequel {
    return
        [this, scancel, job_ids, attempts, reply = scancel.first.cancel(job_ids, scancel.second)] {
          spool_polls_.hasten();
          if (reply.ok) return;
          for (const AttemptId& id : attempts) {
            if (const auto job = jobs_.find(id); job != jobs_.end()) job->second.orders_sent = 0;
          }
          if (scancel.second == 0 && reply.is_passing()) {
            std::ranges::copy(job_ids, std::back_inserter(unwanted_[scancel.first]));
          }
          queue_polls_.slacken();
        };
  });
}

}  // namespace flow

// The submitter's loop, submissions and the spool. submitter_queue.cpp deals with the queue.

#include "daemon/executors/slurm/submitter.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "daemon/executors/slurm/job.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/retry.hpp"
#include "shared/supervisor/attempt_file.hpp"

namespace flow {
namespace {

/// Enough to hide sbatch's start-up, and few enough to be polite to the controller.
constexpr int kMostSubmitting = 4;
constexpr Duration kFirstQueueLook = std::chrono::seconds(1);

/// For callers that conclude nothing from the absence of a name.
std::vector<std::string> list_as_far_as_known(const std::string& folder) try {
  return list_folder(folder);
} catch (const std::system_error&) {
  return {};
}

}  // namespace

void Submitter::serve() {
  while (!dismissed_) {
    const SteadyTime queue_look = unanswered_ == 0 ? queue_polls_.next() : kNever;
    pollfd mail{.fd = background_.fd(), .events = POLLIN};
    ::poll(&mail, 1, poll_timeout(std::min(spool_polls_.next(), queue_look)));
    background_.run_sequels();
    if (spool_polls_.is_due()) read_spool();
    if (unanswered_ == 0 && queue_polls_.is_due()) ask_queues();
    if (std::exchange(orders_due_, false)) send_orders();
    while (submitting_ < kMostSubmitting && !line_.empty()) submit_next();
    if (jobs_.empty()) spool_polls_.suspend();
    if (jobs_.empty() && unwanted_.empty()) queue_polls_.suspend();
  }
}

void Submitter::recover(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open) {
  site_.spool.clear_except(orphans, open, background_);
  std::set<std::string> adopted;
  for (const Orphan& orphan : orphans) {
    adopted.insert(orphan.id.text());
    enrol(orphan.id, orphan.sandbox).stage = Stage::kSubmitting;
  }
  for (const std::string& name : list_as_far_as_known(site_.records())) {
    if (!adopted.contains(name)) remove_tree(site_.records() + name);
  }
  background_.start([this, site = site_, orphans]() -> BackgroundJobs::Sequel {
    std::map<AttemptId, Submission> recalled;
    for (const Orphan& orphan : orphans) recalled[orphan.id] = recall_submission(site, orphan.id);
    return [this, recalled = std::move(recalled)] {
      for (const auto& [id, submission] : recalled) accept_submission(id, submission);
    };
  });
}

Submitter::Job& Submitter::enrol(const AttemptId& id, const SandboxId& sandbox) {
  sandboxes_[sandbox].running.insert(id);
  return jobs_[id] = {.id = id, .sandbox = sandbox, .placed = {.id = id}};
}

void Submitter::start(AttemptSpec spec) {
  Job& job = enrol(spec.id, spec.sandbox);
  try {
    if (Sandbox& sandbox = sandboxes_[spec.sandbox]; !sandbox.prepared) {
      const std::string& root = site_.spool.root();
      make_private_folder(root.substr(0, root.rfind('/') + 1));
      make_private_folder(root);
      site_.spool.create();
      retry_while(is_shortage,
                  [&] { site_.spool.open_sandbox(spec.sandbox.text(), spec.input_json.get()); });
      sandbox.prepared = true;
    }
  } catch (const std::system_error& error) {
    conclude(job, {{.ending = Ending::kUnrunnable,
                    .detail = std::string("Cannot use the Slurm spool: ") + error.what(),
                    .inline_log = ""}});
    return;
  }
  spec.input_json.reset();
  job.spec = std::move(spec);
  line_.push_back(job.id);
}

void Submitter::submit_next() {
  const auto entry = jobs_.find(line_.front());
  line_.pop_front();
  if (entry == jobs_.end()) return;
  Job& job = entry->second;
  if (job.stage != Stage::kInLine || !job.spec) return;
  job.stage = Stage::kSubmitting;
  ++submitting_;
  background_.start([this, site = site_, spec = *job.spec]() -> BackgroundJobs::Sequel {
    return [this, id = spec.id, submission = submit_job(site, spec)] {
      --submitting_;
      accept_submission(id, submission);
    };
  });
}

void Submitter::accept_submission(const AttemptId& id, const Submission& submission) {
  Job& job = jobs_.at(id);
  const SlurmReply& reply = submission.reply;
  const std::string job_id = reply.job_id();
  job.client = submission.client.value_or(job.client);
  job.since_round = round_;
  job.stage = job_id.empty() ? Stage::kUnsure : Stage::kSubmitted;
  orders_due_ = orders_due_ || !job.orders.empty();
  spool_polls_.hasten();
  if (!job_id.empty()) {
    job.spec.reset();
    place(job, {.id = job_id});
    queue_polls_.hasten(kFirstQueueLook);
  } else if (submission.client && (reply.is_passing() || !job.spec)) {
    place(job, {.reason = reply.words()});
    // No haste: the next look also sets the pace of submitting again.
    if (queue_polls_.next() == kNever && unanswered_ == 0) queue_polls_.hasten(kFirstQueueLook);
  } else if (!job.spec) {
    conclude(job, std::nullopt);
  } else {
    const AttemptResult refused{.ending = Ending::kUnrunnable,
                                .detail = "Cannot submit to Slurm: " + reply.words(),
                                .inline_log = ""};
    if (!forestall(job, refused) && !job.claimed) conclude(job, refused);
    queue_polls_.hasten(kFirstQueueLook);
  }
}

void Submitter::give(const AttemptId& id, Order order) {
  const auto job = jobs_.find(id);
  if (job == jobs_.end()) return;
  std::vector<Order>& orders = job->second.orders;
  if (!std::ranges::contains(orders, order)) orders.push_back(order);
  orders_due_ = true;
}

void Submitter::forget(const AttemptId& id) {
  site_.spool.remove_side_files(id.text());
  site_.spool.retire(id.text());
  ::unlink(site_.record(id).c_str());
}

void Submitter::release(const SandboxId& id) {
  Sandbox& sandbox = sandboxes_[id];
  sandbox.releasing = true;
  for (const AttemptId& attempt : sandbox.running) give(attempt, Order::kRelease);
  if (!sandbox.running.empty()) return;
  SandboxReleased released{.id = id, .deleted = site_.spool.some_of_sandbox(id.text())};
  discard(id);
  report_(std::move(released));
}

void Submitter::discard(const SandboxId& id) {
  site_.spool.remove_sandbox(id.text(), background_);
  sandboxes_.erase(id);
}

void Submitter::conclude(Job& job, std::optional<AttemptResult> result) {
  const AttemptId id = job.id;
  const SandboxId sandbox_id = job.sandbox;
  if (!result && !job.orders.empty()) {
    result = {.ending = ending_for(job.orders.front()), .inline_log = ""};
  }
  if (result && result->ending == Ending::kUnrunnable && job.claimed) {
    result->detail += " (on the node " + job.placed.node + ")";
  }
  place(job, {});  // It no longer waits for anything.
  jobs_.erase(id);
  report_(result ? ExecutorEvent(AttemptEnded{id, std::move(*result)}) : AttemptUnstarted{id});
  Sandbox& sandbox = sandboxes_[sandbox_id];
  sandbox.running.erase(id);
  if (sandbox.releasing && sandbox.running.empty()) release(sandbox_id);
}

void Submitter::place(Job& job, const QueuedJob& where) {
  AttemptPlaced& placed = job.placed;
  const AttemptPlaced now{job.id, where.id.empty() ? placed.job_id : where.id,
                          where.node.empty() ? placed.node : where.node, where.reason};
  if (now.job_id == placed.job_id && now.node == placed.node && now.reason == placed.reason) return;
  placed = now;
  report_(placed);
}

void Submitter::read_spool() {
  spool_polls_.suspend();
  // One listing spares a look for each queued job.
  const std::vector<std::string> names = list_as_far_as_known(site_.spool.attempt(""));
  const std::set<std::string_view> present(names.begin(), names.end());
  bool news = false;
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    Job& job = (next++)->second;
    if (job.stage == Stage::kSubmitting || job.awaits_verdict) continue;
    if (job.claimed || present.contains(job.id.text())) news = read_job_file(job) || news;
  }
  news ? spool_polls_.hasten() : spool_polls_.slacken();
}

bool Submitter::read_job_file(Job& job) try {
  // Opening it afresh is what makes NFS fetch what another machine wrote.
  const Fd file(::open(site_.spool.attempt(job.id.text()).c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) return false;
  job.claimed = true;
  AttemptContents contents = read_attempt(file.get());
  const std::int64_t before = std::exchange(job.size, status.st_size);
  if (contents.supervisor && (before == 0 || job.placed.node.empty())) {
    job.stage = Stage::kSubmitted;
    place(job, job_of_supervisor(*contents.supervisor));
  }
  if (job.size > before) report_(OutputAvailable{job.id});
  if (!contents.result) return job.size != before;
  if (contents.supervisor && may_be_slurms_doing(*contents.result)) {
    job.awaits_verdict = true;
    queue_polls_.hasten();
  } else {
    conclude(job, std::move(contents.result));
  }
  return true;
} catch (const std::system_error&) {
  return false;  // Unknown, until the spool can be read again.
}

bool Submitter::forestall(Job& job, AttemptResult result) {
  try {
    job.claimed = !forestall_job(site_.spool, job.id, result);
  } catch (const std::system_error& error) {
    place(job, {.reason = std::string("Cannot use the Slurm spool: ") + error.what()});
    return false;
  }
  if (job.claimed) return false;
  if (!job.placed.job_id.empty() && !job.left_queue) {
    unwanted_[job.client].push_back(job.placed.job_id);
    orders_due_ = true;
  }
  conclude(job, std::move(result));
  return true;
}

}  // namespace flow

#include "daemon/executors/slurm/submission.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <system_error>

#include "daemon/base/log.hpp"
#include "daemon/executors/recovery.hpp"
#include "daemon/executors/slurm/job.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/program.hpp"
#include "shared/os/retry.hpp"
#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

/// Links to earlier spools have this name and a suffix.
constexpr const char* kSpoolLink = "slurm-spool";
constexpr std::size_t kLargestJobRecord = std::size_t{64} << 10;

void sync_path(const std::string& path) {
  if (::fsync(open_file(path, O_RDONLY).get()) != 0) throw_errno(path);
}

std::string link_target(const std::string& link) {
  std::error_code error;
  std::string target = std::filesystem::read_symlink(link, error);
  const bool no_link =
      error == std::errc::no_such_file_or_directory || error == std::errc::invalid_argument;
  if (error && !no_link) throw std::system_error(error, link);
  return target;
}

Submission read_job_record(int file) {
  const std::string bytes = read_at(file, 0, kLargestJobRecord);
  WireReader in(bytes);
  SlurmClient client{std::string(in.text()), in.list()};
  if (!in.ok()) return {};
  return {std::move(client), {.text = std::string(in.rest())}};
}

Fd write_job_record(const SlurmSite& site, const AttemptId& id, const SlurmClient& client) {
  const std::string path = site.record(id);
  Fd record = open_file(path, O_RDWR | O_CREAT | O_APPEND);
  TEMP_FAILURE_RETRY(::flock(record.get(), LOCK_EX));
  std::ignore = ::ftruncate(record.get(), 0);
  write_all(record.get(), WireWriter().text(client.folder).list(client.settings).take());
  // The job would outlive a power cut here.
  if (::fdatasync(record.get()) != 0) throw_errno(path);
  sync_path(site.records());
  return record;
}

/// Throws std::system_error, but only before sbatch has run.
SlurmReply run_sbatch(const SlurmSite& site, const AttemptSpec& spec, const SlurmClient& client) {
  std::vector<std::string> variables = stage_job(site.spool, spec, site.program);
  variables.push_back("FLOW_HOME=" + site.home);
  std::vector<std::string> options = sbatch_options(spec);
  options.push_back(job_script_option());
  const Fd record = write_job_record(site, spec.id, client);
  client.submit(options, variables, record.get());
  try {
    return read_job_record(record.get()).reply;
  } catch (const std::system_error&) {
    return {};  // Like an answer that was lost: the queue will tell.
  }
}

}  // namespace

std::optional<SlurmSite> SlurmSite::open(const std::string& home,
                                         const std::string& shared_folder) {
  const std::string link = home + '/' + kSpoolLink;
  SlurmSite site{home, own_program(), Spool(link_target(link))};
  const std::string prefix = shared_folder + "/flowd-";
  if (shared_folder.empty() || site.spool.root().starts_with(prefix)) {
    return site.spool.root().empty() ? std::nullopt : std::optional(site);
  }
  if (!site.spool.root().empty() && !list_folder(site.records()).empty()) {
    log_event("slurm_spool_kept", {{"spool", site.spool.root()}, {"reason", "jobs in flight"}});
    return site;
  }
  site.spool = Spool(prefix + random_id(12));
  make_private_folder(site.records());
  const std::string kept = link + '.' + random_id(8);
  if (std::rename(link.c_str(), kept.c_str()) != 0 && errno != ENOENT) throw_errno(link);
  if (::symlink(site.spool.root().c_str(), link.c_str()) != 0) throw_errno(link);
  sync_path(home);
  return site;
}

std::vector<Spool> slurm_spools_of(const std::string& home) {
  std::vector<Spool> spools;
  for (const std::string& name : list_folder(home)) {
    if (name.starts_with(kSpoolLink)) spools.emplace_back(link_target((home + '/').append(name)));
  }
  return spools;
}

Submission submit_job(const SlurmSite& site, const AttemptSpec& spec) {
  const std::optional<SlurmClient> client = SlurmClient::find(spec.environment);
  if (!client) {
    return {.reply = {
                .text = "sbatch is not on PATH: install Slurm's client, or use `executor: local`"}};
  }
  try {
    return {client, retry_while(is_shortage, [&] { return run_sbatch(site, spec, *client); })};
  } catch (const std::system_error& error) {
    return {.reply = {.text = error.what()}};
  }
}

Submission recall_submission(const SlurmSite& site, const AttemptId& id) {
  return retry_until_known([&] { return read_job_record(await_unlocked(site.record(id)).get()); });
}

}  // namespace flow

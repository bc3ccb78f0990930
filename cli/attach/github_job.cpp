#include "cli/attach/github_job.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <set>
#include <system_error>

#include "cli/render/ci.hpp"
#include "shared/os/processes.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

std::optional<Process> find_github_runner() {
  std::optional<Process> process = find_process(::getppid());
  while (process && process->name != "Runner.Worker") process = find_process(process->parent);
  return process;
}

/// As /proc names them, such as "pipe:[4242]".
std::set<std::filesystem::path> open_files_of(pid_t pid) {
  std::set<std::filesystem::path> files;
  std::error_code gone;
  const std::string folder = "/proc/" + std::to_string(pid) + "/fd";
  for (const auto& entry : std::filesystem::directory_iterator(folder, gone)) {
    files.insert(std::filesystem::read_symlink(entry, gone));
  }
  return files;
}

void join_outputs_for_github_runner() {
  const std::optional<Process> runner = find_github_runner();
  if (!runner) return;
  const std::set<std::filesystem::path> files = open_files_of(runner->pid);
  for (const char* own : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    const std::filesystem::path file = std::filesystem::read_symlink(own);
    if (!file.native().starts_with("pipe:") || !files.contains(file)) return;
  }
  ::dup2(STDOUT_FILENO, STDERR_FILENO);
}

}  // namespace

GithubJob::GithubJob(bool is_active)
    : summary_path_(is_active ? environment_text("GITHUB_STEP_SUMMARY") : "") {
  if (is_active) join_outputs_for_github_runner();
}

void GithubJob::summarize(const RunView& run) const {
  if (!has_summary()) return;
  write_all(open_file(summary_path_, O_WRONLY | O_CREAT | O_APPEND, 0666).get(),
            markdown_summary(run));
}

}  // namespace flow

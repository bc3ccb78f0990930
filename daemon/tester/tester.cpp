#include "daemon/tester/tester.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "daemon/process/lifetime.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/tester/case_player.hpp"
#include "daemon/tester/judge.hpp"
#include "daemon/tester/real_commands.hpp"
#include "shared/base/error.hpp"
#include "shared/flow/errors.hpp"
#include "shared/os/processes.hpp"

namespace flow {
namespace {

/// Real commands have sessions of their own, so this process must live to end them.
Fd take_test_interruptions() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) ::sigaddset(&signals, signal);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  return Fd(::signalfd(-1, &signals, SFD_CLOEXEC));
}

std::vector<TestFile> load_test_files(std::span<char*> paths) {
  std::vector<TestFile> files;
  DefinitionErrors errors;
  for (const char* path : paths) {
    try {
      files.push_back(load_test_file(path));
    } catch (const Error& error) {
      errors.add(error);
    }
  }
  errors.throw_any();
  return files;
}

/// Making an engine takes longer than most cases, so they share one.
class Tester {
 public:
  Tester(Caller caller, Launcher launcher)
      : caller_(std::move(caller)), real_(std::move(launcher)) {}

  CaseReport run(const TestFile& file, const TestCase& test) {
    const SteadyTime began = steady_now();
    if (!world_) world_.emplace(real_, interruptions_.get());
    const CaseHistory history =
        CasePlayer(*world_, *file.flows, test, caller_, fmt::format("test-{}", ++cases_)).play();
    if (store::count_runs_in_flight(world_->engine().database()) > 0) world_.reset();
    real_.end_all();

    CaseReport report{.file = file.path, .line = test.line, .name = test.name};
    report.failures = judge_case(test, history);
    report.passed = report.failures.empty();
    if (!report.passed) report.timeline = history.timeline(VirtualWorld::beginning());
    report.took_ms = std::chrono::round<Duration>(steady_now() - began).count();
    return report;
  }

 private:
  Caller caller_;
  Fd interruptions_ = take_test_interruptions();
  RealCommands real_;
  std::optional<VirtualWorld> world_;
  std::size_t cases_ = 0;
};

void report_test_error(const Error& error) {
  write_all(STDOUT_FILENO, dump_json(error.to_json()) + '\n');
}

}  // namespace

bool is_asked_to_test(std::span<char*> arguments) {
  return arguments.size() > 2 && arguments[1] == kTestArgument;
}

int run_tests(std::span<char*> arguments, Launcher launcher) try {
  const std::string_view filter = arguments[2];
  Caller caller = Caller::current();
  prepare_process();
  const std::vector<TestFile> files = load_test_files(arguments.subspan(3));
  Tester tester(std::move(caller), std::move(launcher));
  for (const TestFile& file : files) {
    for (const TestCase& test : file.cases) {
      if (!test.name.contains(filter)) continue;
      write_all(STDOUT_FILENO, to_raw_json(tester.run(file, test)).json + '\n');
    }
  }
  return EXIT_SUCCESS;
} catch (const VirtualWorld::Stopped&) {
  return EXIT_FAILURE;
} catch (const Error& error) {
  report_test_error(error);
  return EXIT_FAILURE;
} catch (const std::system_error& error) {
  if (error.code() != std::errc::broken_pipe) report_test_error(invalid(error.what()));
  return EXIT_FAILURE;
}

}  // namespace flow

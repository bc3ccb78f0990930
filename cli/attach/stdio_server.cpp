#include "cli/attach/stdio_server.hpp"

#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "cli/client/call_waiter.hpp"
#include "shared/base/error.hpp"

namespace flow {

StdioServer::StdioServer(const Plan& plan) : plan_(plan), stop_(::eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) throw_errno("eventfd");
  struct stat input{};
  if (plan.replay_input && ::fstat(STDIN_FILENO, &input) == 0) {
    if (S_ISREG(input.st_mode)) input_start_ = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)) {
      replay_.emplace(STDIN_FILENO, S_ISSOCK(input.st_mode));
    }
  }
  if (plan.hold_output) held_ = open_temporary_file();  // A bad $TMPDIR shows before a run exists.
  thread_ = start_thread_without_signals([this] {
    try {
      serve();
    } catch (const std::exception&) {
      // The command's pipe stays open: an early end of input could pass for success.
      failure_ = std::current_exception();
      ::kill(::getpid(), SIGTERM);
    }
  });
}

StdioServer::~StdioServer() { stop(); }

void StdioServer::serve() {
  for (;;) {
    std::array<pollfd, 3> watches{{{stop_.get(), POLLIN, 0},
                                   {listener_.fd(), POLLIN, 0},
                                   replay_ ? replay_->awaited() : pollfd{-1, 0, 0}}};
    if (::poll(watches.data(), watches.size(), -1) <= 0) continue;
    if (watches[0].revents != 0) return;
    if (watches[1].revents != 0) {
      if (auto request = listener_.accept()) serve_attempt(std::move(*request));
    } else if (replay_) {
      replay_->advance();
    }
  }
}

void StdioServer::serve_attempt(StdioRequest request) {
  if (input_start_) ::lseek(STDIN_FILENO, *input_start_, SEEK_SET);
  if (plan_.hold_output) held_ = open_temporary_file();
  request.give(replay_ ? replay_->begin_attempt() : STDIN_FILENO,
               plan_.hold_output ? held_.get() : plan_.output);
}

void StdioServer::stop() {
  if (!thread_.joinable()) return;
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

Fd StdioServer::finish() {
  stop();
  if (failure_) {
    try {
      std::rethrow_exception(failure_);
    } catch (const std::exception& error) {
      throw invalid(std::string("the command was cancelled, as its input or output could not be "
                                "kept in $TMPDIR for another attempt: ") +
                    error.what());
    }
  }
  if (replay_) replay_->end_attempt();
  return std::move(held_);
}

}  // namespace flow

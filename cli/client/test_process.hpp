#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "cli/client/interrupts.hpp"
#include "shared/os/file.hpp"
#include "shared/protocol/test_report.hpp"

namespace flow {

/// A flowd that runs test files, as this process's child. It serves no home.
class TestProcess {
 public:
  TestProcess(const std::string& filter, const std::vector<std::string>& files);
  TestProcess(const TestProcess&) = delete;
  TestProcess& operator=(const TestProcess&) = delete;
  /// Returns once it has ended the commands that it ran.
  ~TestProcess();

  /// Nothing after the last case. Throws Error, with the code "withdrawn" at Ctrl-C.
  std::optional<CaseReport> next();

 private:
  bool read_more();
  int await_exit();

  Interrupts interrupts_;
  Fd reports_;
  pid_t pid_ = 0;
  std::string unread_;
};

}  // namespace flow

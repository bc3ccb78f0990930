#pragma once

#include <span>

#include "daemon/executors/local/launcher.hpp"

namespace flow {

/// Whether flowctl has started this process to run tests: see shared/protocol/test_report.hpp.
bool is_asked_to_test(std::span<char*> arguments);

/// Gives the exit code, which is 0 where every case has been reported, passed or not.
int run_tests(std::span<char*> arguments, Launcher launcher);

}  // namespace flow

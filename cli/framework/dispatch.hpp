#pragma once

#include <string>
#include <vector>

namespace flow {

/// Carries out a command line, less the program's name, and gives the exit code.
int dispatch(const std::vector<std::string>& words);

}  // namespace flow

#pragma once

#include <vector>

#include "cli/framework/context.hpp"

// `flowctl logs --grep`.
namespace flow {

/// --grep, and the options that go only with it.
std::vector<Option> log_search_options();

int search_logs(Context& context, const Arguments& arguments);

}  // namespace flow

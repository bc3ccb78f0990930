#pragma once

#include <string>

#include "cli/framework/context.hpp"

// What the commands share that list the newest entries of a long history.
namespace flow {

Option history_limit_option();

/// --since as a part of a query, with its "&"; empty without it.
std::string since_filter(const Arguments& arguments);

/// The entries of /v1/`list`, as one list, through as many pages as --limit asks for. `filters` is
/// more of the query, each part with its "&". Where the default limit leaves some out, the user is
/// told.
RawJson fetch_history(Context& context, const Arguments& arguments, const std::string& list,
                      const std::string& filters);

}  // namespace flow

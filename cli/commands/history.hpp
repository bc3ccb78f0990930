#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "cli/framework/context.hpp"

// What the commands that list things share: filters, and pages of a long history.
namespace flow {

Option history_limit_option();

// Parts of a query, each with its "&". They are empty where nothing is given.
std::string since_filter(const Arguments& arguments);
/// The value of each option --NAME, under that name.
std::string option_filters(const Arguments& arguments, std::initializer_list<std::string> names);
/// With whose flow is meant.
std::string flow_filter(Context& context, const std::optional<std::string>& flow);

/// The entries of /v1/`list`, as one list, through as many pages as --limit asks for. `filters` is
/// more of the query, each part with its "&". Where the default limit leaves some out, the user is
/// told.
RawJson fetch_history(Context& context, const Arguments& arguments, const std::string& list,
                      const std::string& filters);

}  // namespace flow

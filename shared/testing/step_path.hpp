#pragma once

#include <string>
#include <string_view>

// A step's path in a run is its name, with its item's number and the steps that lead to its child
// run: "deploy[1]/push". A test may leave out the numbers, and then means every item.

namespace flow {

bool path_matches(std::string_view written, std::string_view path);

std::string without_item_numbers(std::string_view path);

}  // namespace flow

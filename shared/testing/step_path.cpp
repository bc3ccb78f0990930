#include "shared/testing/step_path.hpp"

namespace flow {
namespace {

void drop_item_numbers(std::string_view& path) {
  while (path.starts_with('[')) {
    const std::size_t end = path.find_first_not_of("0123456789", 1);
    if (end == 1 || end == std::string_view::npos || path[end] != ']') return;
    path.remove_prefix(end + 1);
  }
}

}  // namespace

bool path_matches(std::string_view written, std::string_view path) {
  for (const char letter : written) {
    if (letter == '/') drop_item_numbers(path);
    if (!path.starts_with(letter)) return false;
    path.remove_prefix(1);
  }
  drop_item_numbers(path);
  return path.empty();
}

std::string without_item_numbers(std::string_view path) {
  std::string bare;
  for (drop_item_numbers(path); !path.empty(); drop_item_numbers(path)) {
    bare += path.front();
    path.remove_prefix(1);
  }
  return bare;
}

}  // namespace flow

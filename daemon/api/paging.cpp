#include "daemon/api/paging.hpp"

#include "shared/base/error.hpp"

namespace flow {

std::size_t page_size(const Request& request) {
  constexpr std::int64_t kUsual = 20;
  constexpr std::int64_t kLargest = 1000;
  const std::int64_t limit = request.query_integer("limit").value_or(kUsual);
  if (limit < 1 || limit > kLargest) {
    throw invalid("'limit' must be 1 to 1000: for more, pass the reply's `next` as 'before'");
  }
  return static_cast<std::size_t>(limit);
}

}  // namespace flow

#include "cli/commands/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr std::int64_t kHistoryScreenful = 20;
constexpr std::int64_t kHistoryPage = 1000;

}  // namespace

Option history_limit_option() {
  return {"--limit", "N", "How many (default: 20, and 1000 with --json)", 'n'};
}

Json fetch_history(Context& context, const Arguments& arguments, const std::string& list,
                   const std::string& filters) {
  const auto stated = arguments.integer("--limit", 1);
  const std::int64_t limit = stated.value_or(context.json() ? kHistoryPage : kHistoryScreenful);
  Json entries = Json::array();
  std::string before;
  while (std::ssize(entries) < limit) {
    const std::int64_t count = std::min(limit - std::ssize(entries), kHistoryPage);
    Json page = context.get(fmt::format("/v1/{}?limit={}{}{}", list, count, filters, before));
    for (Json& entry : page.at(list)) entries.push_back(std::move(entry));
    if (page.at("next").is_null()) return entries;
    before = "&before=" + member_text(page, "next");
  }
  if (!stated) context.note(fmt::format("The newest {} {}; --limit N gives more", limit, list));
  return entries;
}

}  // namespace flow

#include "cli/commands/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shared/base/bytes.hpp"

namespace flow {
namespace {

constexpr std::int64_t kHistoryScreenful = 20;
constexpr std::int64_t kHistoryPage = 1000;

/// A RunPage or a DeliveryPage, with its entries left as they came.
struct HistoryPage {
  std::vector<RawJson> runs;
  std::vector<RawJson> deliveries;
  std::optional<std::int64_t> next;
  FLOW_FIELDS(runs, deliveries, next)
};

}  // namespace

Option history_limit_option() {
  return {"--limit", "N", "How many to show (default: 20, and 1000 with --json)", 'n'};
}

RawJson fetch_history(Context& context, const Arguments& arguments, const std::string& list,
                      const std::string& filters) {
  const auto stated = arguments.integer("--limit", 1);
  const std::int64_t limit = stated.value_or(context.json() ? kHistoryPage : kHistoryScreenful);
  std::vector<RawJson> entries;
  std::string before;
  while (std::ssize(entries) < limit) {
    const std::int64_t count = std::min(limit - std::ssize(entries), kHistoryPage);
    const auto page = context.get(fmt::format("/v1/{}?limit={}{}{}", list, count, filters, before))
                          .as<HistoryPage>();
    entries.append_range(page.runs.empty() ? page.deliveries : page.runs);
    if (!page.next) return to_raw_json(entries);
    before = "&before=" + std::to_string(*page.next);
  }
  if (!stated) context.note(fmt::format("The newest {} {}; --limit N gives more", limit, list));
  return to_raw_json(entries);
}

std::string since_filter(const Arguments& arguments) {
  const std::optional<Duration> since = arguments.duration("--since");
  return since ? "&since=" + format_duration(*since) : "";
}

std::string option_filters(const Arguments& arguments, std::initializer_list<std::string> names) {
  std::string filters;
  for (const std::string& name : names) {
    if (const auto value = arguments.find("--" + name))
      filters += fmt::format("&{}={}", name, url_escape(*value));
  }
  return filters;
}

std::string flow_filter(Context& context, const std::optional<std::string>& flow) {
  if (flow) return "&flow=" + url_escape(*flow) + '&' + context.whose_flow();
  // Or it would act on every project's flows, where its caller meant one project's.
  if (context.project())
    throw invalid("--project chooses among flows of one name: name the flow too");
  return "";
}

}  // namespace flow

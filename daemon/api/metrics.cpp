#include "daemon/api/metrics.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/process/config.hpp"
#include "daemon/store/load.hpp"
#include "daemon/store/readers.hpp"

namespace flow {
namespace {

/// Prometheus's text format. Every sample is labelled with the organization.
class MetricsPage {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  explicit MetricsPage(std::string org) : org_(std::move(org)) {}

  void begin(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  }

  template <typename Value>
  void sample(Labels labels, const Value& value, std::string_view suffix = "") {
    text_ += fmt::format("{}{}{{org={}", name_, suffix, quote(org_));
    for (const auto& [label, text] : labels) text_ += fmt::format(",{}={}", label, quote(text));
    text_ += fmt::format("}} {}\n", value);
  }

  std::string take() { return std::move(text_); }

 private:
  static std::string quote(std::string_view text) {
    return '"' +
           absl::StrReplaceAll(std::string(text),
                               {{"\\", R"(\\)"}, {"\"", R"(\")"}, {"\n", R"(\n)"}}) +
           '"';
  }

  std::string org_;
  std::string_view name_;
  std::string text_;
};

void write_load_metrics(MetricsPage& page, const OrgLoad& load) {
  page.begin("flowd_runs_in_flight", "gauge", "Runs that have not ended.");
  for (const OrgLoad::Runs& runs : load.in_flight) {
    page.sample({{"flow", runs.flow}, {"project", runs.project}, {"status", name_of(runs.status)}},
                runs.count);
  }
  page.begin("flowd_steps_queued", "gauge", "Steps that wait for a worker.");
  page.sample({}, load.steps_queued);
  page.begin("flowd_requests_queued", "gauge", "Requests that wait for a slot.");
  page.sample({}, load.requests_queued);
}

void write_tally_metrics(MetricsPage& page, const RunTallies::OfOrg& tallies) {
  page.begin("flowd_runs_ended_total", "counter", "Runs that have ended, children too.");
  for (const auto& [key, ended] : tallies.ended) {
    page.sample(
        {{"flow", key.first.name}, {"project", key.first.project}, {"status", name_of(key.second)}},
        ended.runs);
  }
  page.begin("flowd_run_duration_seconds", "summary", "The time from admission to the end.");
  for (const auto& [key, ended] : tallies.ended) {
    const MetricsPage::Labels labels = {
        {"flow", key.first.name}, {"project", key.first.project}, {"status", name_of(key.second)}};
    page.sample(labels, format_seconds(ended.time), "_sum");
    page.sample(labels, ended.runs, "_count");
  }
  page.begin("flowd_runs_refused_total", "counter", "Times that a run limit held a run back.");
  for (const auto& [key, count] : tallies.refused) {
    page.sample({{"flow", key.first.name}, {"project", key.first.project}, {"limit", key.second}},
                count);
  }
}

Response report_metrics(Services& services, RunTallies& tallies, const Request& request) {
  MetricsPage page(request.org);
  page.begin("flowd_build_info", "gauge", "The daemon's version.");
  page.sample({{"version", FLOW_VERSION}}, 1);
  page.begin("flowd_workers", "gauge", "Attempts that may run at once, in all organizations.");
  page.sample({}, services.config.workers);
  write_load_metrics(
      page, services.readers.read([&](Database& db) { return store::load_of(db, request.org); }));
  write_tally_metrics(page, tallies.of(request.org));
  return Response::text(page.take(), "text/plain; version=0.0.4; charset=utf-8");
}

}  // namespace

void RunTallies::end_committed(const RunRecord& run) {
  const std::scoped_lock lock(mutex_);
  Ended& ended = by_org_[run.org].ended[{{run.flow_name, run.project}, run.status}];
  ++ended.runs;
  ended.time +=
      std::max(run.finished_at.value_or(run.created_at) - run.created_at, Duration::zero());
}

void RunTallies::run_refused(const RunRecord& run, const std::string& limit) {
  const std::scoped_lock lock(mutex_);
  ++by_org_[run.org].refused[{{run.flow_name, run.project}, limit}];
}

RunTallies::OfOrg RunTallies::of(const std::string& org) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_org_.find(org);
  return found != by_org_.end() ? found->second : OfOrg();
}

void add_metrics_routes(Router& router, Services& services, RunTallies& tallies) {
  router.add("GET", "/metrics", Access::kRead, services.bind(report_metrics, std::ref(tallies)));
}

}  // namespace flow

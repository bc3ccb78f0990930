#include "daemon/stats/summarizer.hpp"

#include <thread>

#include "daemon/base/log.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/summaries.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

// Until then, whoever asks adds the newest runs up for themselves.
constexpr std::int64_t kRunsWorthSumming = 500;
constexpr Duration kLongestWaitToSum = std::chrono::minutes(1);

struct SaveSummaries {
  const RunsToSum& summed;

  void operator()(Transaction& tx) const { store::save_summaries(tx.db, summed); }
};

}  // namespace

void Summarizer::start() {
  std::thread([this] {
    // What an earlier daemon left is summed in the same time, which keeps it out of the start.
    for (std::unique_lock lock(mutex_);; counted_.wait(lock, [this] { return ended_ > 0; })) {
      counted_.wait_for(lock, kLongestWaitToSum, [this] { return ended_ >= kRunsWorthSumming; });
      ended_ = 0;
      lock.unlock();
      try {
        catch_up();
      } catch (const std::exception& error) {
        log_event("summary_failed", {{"message", error.what()}});
      }
      lock.lock();
    }
  }).detach();
}

void Summarizer::catch_up() {
  const std::scoped_lock lock(summing_);
  for (bool more = true; more;) {
    const RunsToSum next = readers_.read([](Database& db) {
      RunsToSum found = store::next_runs_to_sum(db);
      store::add_stored_summaries(db, found.summaries);
      return found;
    });
    more = next.more;
    if (!more && next.summaries.empty() && next.late.empty()) return;
    engine_.submit(SaveSummaries{next});
  }
}

void Summarizer::run_ended(Transaction& tx, const RunRecord& run) {
  store::note_end_for_summary(tx.db, run.key);
}

void Summarizer::end_committed(const RunRecord& /*run*/) {
  const std::scoped_lock lock(mutex_);
  ++ended_;
  if (ended_ == 1 || ended_ == kRunsWorthSumming) counted_.notify_one();
}

}  // namespace flow

#include "daemon/api/slot_wait.hpp"

#include <atomic>

#include "daemon/api/await.hpp"
#include "daemon/api/write.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/resent_requests.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/request_id.hpp"

namespace flow {
namespace {

struct WaitNews {
  std::optional<Error> refusal;
  bool done = false;
  std::exception_ptr error;
};

/// From the engine's thread to the request's.
class WaitMailbox {
 public:
  template <typename Change>
  void update(Change change) {
    const std::scoped_lock lock(mutex_);
    change(news_);
    waker_.wake();
  }

  WaitNews take() {
    const std::scoped_lock lock(mutex_);
    waker_.clear();
    return std::exchange(news_, {});
  }

  [[nodiscard]] int fd() const { return waker_.fd(); }

 private:
  std::mutex mutex_;
  WaitNews news_;
  Waker waker_;
};

/// flowctl's ids say when it first asked, so a daemon's restart costs nobody their place or resets
/// their patience. A remote clock is not believed.
WallTime arrival_of(const Request& request) {
  const WallTime now = wall_now();
  if (!request.on_socket) return now;
  return std::min(now, time_of_request_id(request.request_id).value_or(now));
}

}  // namespace

Json write_when_admitted(Services& services, const Request& request, std::optional<Duration> limit,
                         const std::function<Json(Transaction&)>& work,
                         const std::function<void(const Error&)>& waiting) {
  using Steady = std::chrono::steady_clock;
  static std::atomic<std::uint64_t> tickets;
  const std::uint64_t ticket = ++tickets;
  const WallTime arrival = arrival_of(request);
  const auto began = Steady::now() - (wall_now() - arrival);
  const auto mailbox = std::make_shared<WaitMailbox>();
  Json result;
  services.engine.post(
      {[&](Transaction& tx) {
         request.require_caller();
         result = unless_resent(tx, request_key(request), [&] { return work(tx); });
       },
       [mailbox](const std::exception_ptr& error) {
         mailbox->update([&](WaitNews& news) { news.done = true, news.error = error; });
       },
       SlotWait{{arrival, ticket}, [mailbox](const Error& refusal) {
                  mailbox->update([&](WaitNews& news) { news.refusal = refusal; });
                }}});

  // The command refers to this frame, so the loop ends only once the engine is done with it.
  WaitNews news;
  std::optional<Error> reason;
  Awaited awaited = Awaited::kReady;
  while (!news.done) {
    if (awaited == Awaited::kReady) {
      std::optional<Duration> left;
      if (limit) left = std::chrono::ceil<Duration>(began + *limit - Steady::now());
      awaited = await_readable(request, mailbox->fd(), left, true);
      if (awaited != Awaited::kReady) services.engine.withdraw(ticket);
    } else {
      await_readable(Request{}, mailbox->fd());
    }
    news = mailbox->take();
    if (!news.refusal) continue;
    if (!reason) free_callers_worker(services, request);
    if (!news.done && awaited == Awaited::kReady) waiting(*news.refusal);
    reason = news.refusal;
  }
  if (!news.error) return result;
  if (awaited == Awaited::kTimedOut && reason) throw Error(*reason);
  std::rethrow_exception(news.error);
}

}  // namespace flow

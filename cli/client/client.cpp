#include "cli/client/client.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <system_error>

#include "cli/client/reply.hpp"
#include "cli/client/transport.hpp"
#include "shared/base/error.hpp"
#include "shared/base/time.hpp"
#include "shared/os/program.hpp"
#include "shared/protocol/request_id.hpp"

namespace flow {
namespace {

using ClientClock = std::chrono::steady_clock;

Error wait_withdrawn() { return {ErrorKind::kConflict, "withdrawn", "Gave up waiting for a slot"}; }

/// One call, from its first sending to its result, through any number of lost connections.
class PendingCall {
 public:
  PendingCall(Transport& transport, Call call, CallHeaders headers, StreamListener* listener)
      : transport_(transport),
        call_(std::move(call)),
        headers_(std::move(headers)),
        listener_(listener) {
    if (listener != nullptr) stream_ = std::make_unique<StreamDecoder>(*listener);
    headers_.emplace_back("X-Flow-Request-Id", new_request_id());
    loss_.wait = [this](int fd, int timeout_ms) { return await(fd, timeout_ms); };
  }

  Json complete() {
    while (true) {
      const auto began = ClientClock::now();
      try {
        if (std::optional<Json> result = send_once()) return std::move(*result);
      } catch (const Error& error) {
        if (transport_.mend(error)) continue;
        throw;
      }
      if (ClientClock::now() - began > std::chrono::seconds(1)) loss_.in_a_row = 0;
      prepare_resend();
    }
  }

 private:
  /// Nothing where the connection was lost.
  std::optional<Json> send_once() {
    constexpr std::size_t kBlockBytes = std::size_t{256} << 10;
    const auto block = std::make_unique_for_overwrite<char[]>(kBlockBytes);  // NOLINT(*-c-arrays)
    const std::unique_ptr<SentCall> sent = transport_.send(call_, headers_);
    ReplyDecoder reply(stream_.get());
    if (withdrawn_) withdraw(*sent);
    while (true) {
      while (listener_ != nullptr && !await(sent->reply_fd(), -1)) withdraw(*sent);
      const ssize_t count = TEMP_FAILURE_RETRY(::read(sent->reply_fd(), block.get(), kBlockBytes));
      if (count <= 0) return reply.finish();
      if (auto result = reply.feed({block.get(), static_cast<std::size_t>(count)})) return result;
      if (reply.is_stream()) {
        loss_.answered = true;
        loss_.in_a_row = 0;
      }
    }
  }

  [[nodiscard]] bool is_admitted() const { return stream_ && !stream_->run_id().empty(); }

  void withdraw(SentCall& sent) const {
    if (!is_admitted() && !sent.withdraw()) throw wait_withdrawn();
  }

  void prepare_resend() {
    ++loss_.in_a_row;
    loss_.waiting = !withdrawn_ && (stream_ || call_.target.find("wait=true") != std::string::npos);
    if (stream_) stream_->start_over();
    // A run can outlast the memory of its request's id, and `last` can come to mean another.
    if (is_admitted()) {
      const std::string query =
          call_.target.substr(std::min(call_.target.find('?'), call_.target.size()));
      call_ = {"GET", "/v1/runs/" + url_escape(stream_->run_id()) + "/stream" + query, ""};
    }
    transport_.recover(loss_);
  }

  /// See LostCall::wait.
  bool await(int fd, int timeout_ms) {
    const auto deadline = ClientClock::now() + Duration(timeout_ms);
    for (int left_ms = timeout_ms;;) {
      const auto [ready, woken] = poll_with_listener(fd, left_ms);
      if (woken && listener_->on_wake() == StreamListener::Next::kWithdraw) {
        withdrawn_ = true;
        return false;
      }
      if (ready) return true;
      if (timeout_ms < 0) continue;
      left_ms =
          static_cast<int>(std::chrono::ceil<Duration>(deadline - ClientClock::now()).count());
      if (left_ms <= 0) return true;
    }
  }

  /// Gives whether `fd` is ready, and whether the listener is due.
  std::pair<bool, bool> poll_with_listener(int fd, int timeout_ms) {
    const auto interest = listener_ != nullptr ? listener_->interest() : StreamListener::Interest();
    std::vector<pollfd> polled = {{.fd = fd, .events = POLLIN}};
    for (const auto& watch : interest.watches) polled.push_back({watch.fd, watch.events});
    const bool listener_first =
        interest.timeout_ms >= 0 && (timeout_ms < 0 || interest.timeout_ms <= timeout_ms);
    const int count =
        ::poll(polled.data(), polled.size(), listener_first ? interest.timeout_ms : timeout_ms);
    if (count < 0 && errno != EINTR) throw_errno("poll");
    const bool ready = polled.front().revents != 0;
    const bool timed_out = listener_first && (count == 0 || interest.timeout_ms == 0);
    return {ready, timed_out || count > (ready ? 1 : 0)};
  }

  Transport& transport_;
  Call call_;
  CallHeaders headers_;
  StreamListener* listener_;
  std::unique_ptr<StreamDecoder> stream_;
  LostCall loss_;
  bool withdrawn_ = false;
};

class ResendingClient final : public Client {
 public:
  explicit ResendingClient(const ClientOptions& options)
      : is_remote_(!options.server.empty()),
        transport_(is_remote_ ? make_remote_transport(options) : make_local_transport(options)) {
    add_header("X-Flow-Version", FLOW_VERSION, "The version");
    add_header("X-Flow-Org", options.org, "The organization");
    if (is_remote_ && !options.token.empty()) {
      add_header("Authorization", "Bearer " + options.token, "FLOW_TOKEN");
    }
    const char* attempt = std::getenv("FLOW_ATTEMPT_ID");
    if (!is_remote_ && attempt != nullptr) add_header("X-Flow-Attempt", attempt, "FLOW_ATTEMPT_ID");
  }

  Json call(const Call& call) override {
    return PendingCall(*transport_, call, headers_, nullptr).complete();
  }
  Json stream(const Call& call, StreamListener& listener) override {
    return PendingCall(*transport_, call, headers_, &listener).complete();
  }
  [[nodiscard]] bool is_remote() const override { return is_remote_; }

 private:
  void add_header(std::string name, std::string value, std::string_view source) {
    if (std::ranges::any_of(value, [](unsigned char c) { return c < ' '; })) {
      throw invalid(fmt::format("{} holds a line end or control character: remove it", source));
    }
    if (!value.empty()) headers_.emplace_back(std::move(name), std::move(value));
  }

  bool is_remote_;
  std::unique_ptr<Transport> transport_;
  CallHeaders headers_;
};

}  // namespace

void become_remote_if_needed(const ClientOptions& options) {
  if (options.server.empty() || make_remote_transport != nullptr) return;
  exec_with_own_arguments(companion_program("flowctl-remote"));
}

std::unique_ptr<Client> connect_client(const ClientOptions& options) {
  become_remote_if_needed(options);
  return std::make_unique<ResendingClient>(options);
}

}  // namespace flow

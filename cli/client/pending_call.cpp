// One call, from its first sending to its result.

#include <fmt/format.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>

#include "cli/client/call_waiter.hpp"
#include "cli/client/interrupts.hpp"
#include "cli/client/transport.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

/// What a call has changed, as far as this side knows.
enum class CallEffect : std::uint8_t { kNone, kUnknown, kRunAdmitted };

bool is_daemon_failure(const Error& error) {
  return error.kind() == ErrorKind::kInternal || error.kind() == ErrorKind::kUnavailable;
}

class PendingCall {
 public:
  PendingCall(Transport& transport, const Call& call, CallHeaders headers, StreamListener* listener)
      : transport_(transport),
        call_(call),
        headers_(std::move(headers)),
        listener_(listener),
        waiter_(listener, call.answer_within ? Duration::zero() : call.time_limit,
                call.answer_within.value_or(transport.patience())) {
    if (listener != nullptr) stream_.emplace(*listener);
    headers_.emplace_back("X-Flow-Request-Id", new_request_id());
  }

  RawJson complete() {
    try {
      while (true) {
        if (std::optional<RawJson> result = try_once()) return std::move(*result);
        prepare_resend();
      }
    } catch (const CallWaiter::GaveUp&) {
      hang_up();
      throw with_effect(given_up());
    } catch (const Error& error) {
      throw with_effect(error);
    }
  }

 private:
  /// Gives nothing once it is time to send again.
  std::optional<RawJson> try_once() {
    const auto began = std::chrono::steady_clock::now();
    reply_ = ReplyDecoder(stream_ ? &*stream_ : nullptr);
    connection_ = transport_.open(follow_up_ ? *follow_up_ : call_, headers_, waiter_);
    if (listener_ != nullptr) connection_->enclose(listener_->enclosure());
    try {
      if (std::optional<RawJson> result = read_reply()) return result;
    } catch (const ReplyError& error) {
      connection_.reset();
      note_refusal(error);
      if (is_out_of_time() && error.code() == "withdrawn") throw CallWaiter::GaveUp();
      if (!transport_.mend(error, waiter_)) wait_out(error);
      return std::nullopt;
    }
    hang_up();
    recover_from_loss(std::chrono::steady_clock::now() - began > std::chrono::seconds(1));
    return std::nullopt;
  }

  /// Nothing where the connection was lost.
  std::optional<RawJson> read_reply() {
    constexpr std::size_t kBlockBytes = std::size_t{256} << 10;
    const auto block = std::make_unique_for_overwrite<char[]>(kBlockBytes);  // NOLINT(*-c-arrays)
    while (true) {
      if (waiter_.is_withdrawn()) withdraw();
      const pollfd awaited = connection_->awaited();
      if (!waiter_.await(awaited)) continue;
      connection_->send_more();
      if (listener_ != nullptr) listener_->on_sent();
      const ssize_t count = ::recv(awaited.fd, block.get(), kBlockBytes, MSG_DONTWAIT);
      if (count < 0 && errno == EAGAIN) continue;
      if (auto head = reply_.has_begun() ? std::nullopt : connection_->head()) reply_.begin(*head);
      if (count <= 0) return reply_.finish();
      if (auto result = reply_.feed({block.get(), static_cast<std::size_t>(count)})) return result;
      if (knows_run()) waiter_.follow_run();
    }
  }

  void withdraw() {
    if (effect_ == CallEffect::kNone && !connection_->may_have_arrived()) {
      throw CallWaiter::GaveUp();
    }
    // Any other reply is worth the patience, as it names the run that is to be cancelled.
    if (!connection_->withdraw() && stream_ && stream_->waits_for_slot()) {
      throw CallWaiter::GaveUp();
    }
  }

  [[nodiscard]] bool changes_something() const { return call_.method != "GET"; }
  [[nodiscard]] bool is_out_of_time() const {
    return waiter_.is_withdrawn() && Interrupts::count() == 0;
  }
  [[nodiscard]] bool knows_run() const { return stream_ && !stream_->run_id().empty(); }
  [[nodiscard]] bool is_admitted() const {
    return effect_ == CallEffect::kRunAdmitted ||
           (changes_something() && reply_.is_stream() && (knows_run() || reply_.status() == 201));
  }

  void note_effect(bool may_have_happened) {
    if (knows_run()) waiter_.follow_run();
    if (is_admitted()) {
      effect_ = CallEffect::kRunAdmitted;
    } else if (may_have_happened && changes_something()) {
      effect_ = CallEffect::kUnknown;
    }
  }

  void hang_up() {
    if (!connection_) return;
    connection_->hang_up();
    note_effect(connection_->may_have_arrived());
    connection_.reset();
  }

  void note_refusal(const Error& error) {
    // The stream of a wait for a slot begins before admission, so it can fail on either side of it.
    note_effect(reply_.is_stream() && is_daemon_failure(error) &&
                error.code() != "too_many_waiters");
    // A daemon that had carried out an earlier sending would have answered as it did then.
    const bool is_verdict = !is_daemon_failure(error) && error.code() != "bad_reply";
    if (is_verdict && effect_ == CallEffect::kUnknown) effect_ = CallEffect::kNone;
  }

  /// Returns when the call should be sent again, or throws what the caller is to hear.
  void wait_out(const Error& error) {
    constexpr int kRefusalsBeforeTelling = 6;
    if (error.code() != "too_many_waiters") require_passing(error);
    if (++refusals_ == kRefusalsBeforeTelling) {
      fmt::print(stderr, "flowctl: still trying. {}\n", excerpt(error.what(), 400));
    }
    waiter_.back_off(refusals_);
  }

  /// A run that goes ahead is followed through any trouble of the daemon's.
  void require_passing(const Error& error) {
    constexpr int kMostTriesInDoubt = 6;
    constexpr int kMostTriesAfterEnd = 10;
    const bool may_pass = is_daemon_failure(error) || error.kind() == ErrorKind::kRefused;
    const bool is_version = error.code() == "version_mismatch" || error.code() == "daemon_outdated";
    if (!stream_ || effect_ == CallEffect::kNone || !may_pass || is_version) throw Error(error);
    if (effect_ == CallEffect::kUnknown && ++tries_in_doubt_ > kMostTriesInDoubt) {
      throw Error(error);
    }
    if (stream_->final_status() && ++tries_after_end_ > kMostTriesAfterEnd) {
      throw Error(error.kind(), "output_lost", error.what());
    }
  }

  void recover_from_loss(bool lasted) {
    constexpr int kMostCutReplies = 5;
    if (reply_.has_begun() && !reply_.is_stream() && ++cut_replies_ > kMostCutReplies) {
      throw Error(ErrorKind::kUnavailable, "unreachable",
                  "flowd keeps breaking off its reply: see flowd.log in its home");
    }
    loss_.in_a_row = lasted || reply_.is_stream() ? 1 : loss_.in_a_row + 1;
    if (listener_ != nullptr && listener_->has_work_under_way())
      loss_.in_a_row = std::min(loss_.in_a_row, kMostCutReplies);
    loss_.answered = loss_.answered || reply_.has_begun();
    loss_.waiting = !waiter_.is_withdrawn() && (stream_ || call_.waits_for_end);
    transport_.recover(loss_, waiter_);
  }

  void prepare_resend() {
    if (is_out_of_time() || (waiter_.is_withdrawn() && effect_ == CallEffect::kNone)) {
      throw CallWaiter::GaveUp();
    }
    if (stream_) stream_->start_over();
    // A run can outlast the memory of its request's id.
    if (knows_run() && call_.resumes_itself) {
      follow_up_ = call_;
      follow_up_->query.emplace_back("run", stream_->run_id());
    } else if (knows_run() && changes_something()) {
      follow_up_ = {"GET", "/v1/runs/" + url_escape(stream_->run_id()) + "/stream", "",
                    call_.query};
    }
  }

  [[nodiscard]] Error given_up() const {
    const bool is_known = changes_something() && effect_ == CallEffect::kNone;
    const std::string rest = is_known ? ". The request was dropped, and had no effect" : "";
    if (Interrupts::count() > 0) {
      return {ErrorKind::kUnavailable, "withdrawn", "Interrupted with no answer from flowd" + rest};
    }
    return {ErrorKind::kRefused, "time_limit",
            fmt::format("flowd has given no slot within {}{}",
                        format_duration(call_.time_limit.value_or(Duration())), rest)};
  }

  [[nodiscard]] Error with_effect(const Error& error) const {
    if (effect_ == CallEffect::kNone && !is_admitted()) return error;
    Json details = error.details();
    std::string effect =
        "The outcome is unknown: once flowd answers, 'flowctl runs' shows what came of the request";
    if (!knows_run()) {
      details["outcome_unknown"] = true;
    } else if (const auto status = stream_->final_status()) {
      effect = fmt::format("Run {} has ended as {}", stream_->run_id(), name_of(*status));
    } else {
      effect = fmt::format("Run {0} may still be going: see 'flowctl show {0}'", stream_->run_id());
    }
    if (knows_run()) details["run_id"] = stream_->run_id();
    // As where a cancel could not be stored.
    const bool was_interrupted = Interrupts::count() > 0 && is_daemon_failure(error);
    return {error.kind(), was_interrupted ? "withdrawn" : error.code(),
            error.what() + ('\n' + effect), std::move(details)};
  }

  Transport& transport_;
  const Call& call_;
  std::optional<Call> follow_up_;  ///< Sent in its place, once the run that it started is known.
  CallHeaders headers_;
  StreamListener* listener_;
  CallWaiter waiter_;
  std::optional<StreamDecoder> stream_;
  std::unique_ptr<CallConnection> connection_;
  ReplyDecoder reply_;
  CallEffect effect_ = CallEffect::kNone;  ///< Of the sendings before this one.
  LostCall loss_;
  int refusals_ = 0;
  int cut_replies_ = 0;
  int tries_in_doubt_ = 0;
  int tries_after_end_ = 0;
};

}  // namespace

RawJson complete_call(Transport& transport, const Call& call, CallHeaders headers,
                      StreamListener* listener) {
  return PendingCall(transport, call, std::move(headers), listener).complete();
}

}  // namespace flow

#include "cli/attach/leased_attempt.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/sweep.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {

void kill_unleased(const AttemptId& attempt, const AttemptContents& contents) {
  if (!contents.supervisor || contents.result) return;
  SupervisorRecord supervisor = *contents.supervisor;
  supervisor.alive_at = ticks_since_boot();
  supervisor.kill_grace = {};
  sweep_attempt(attempt.text(), supervisor);
}

LeasedAttempt::LeasedAttempt(Client& server, std::string holder, SharedLease& lease, Spool spool,
                             AttemptSpec spec, Fd channel)
    : server_(server),
      holder_(std::move(holder)),
      lease_(lease),
      spool_(std::move(spool)),
      spec_(std::move(spec)),
      channel_(std::move(channel)),
      renewed_(uptime_now()) {}

bool LeasedAttempt::has_lapsed() const {
  return revoked_ || uptime_now() >= renewed_ + lease_.terms().stop_after();
}

bool LeasedAttempt::has_log_to_send() const { return log_sent_ < log_size_; }

std::optional<AttemptResult> LeasedAttempt::untold_result() const {
  if (told_) return std::nullopt;
  AttemptResult result = result_.value();
  if (result.ending == Ending::kLost && !trouble_.empty()) result.detail += ". " + trouble_;
  return result;
}

void LeasedAttempt::advance(int other) {
  const bool has_news = result_ || has_log_to_send();
  const Duration due = std::max(has_news ? Duration::zero() : next_call_, rest_until_);
  const Duration wait = std::max(due - uptime_now(), Duration::zero());
  std::array<pollfd, 2> watches{{{channel_.get(), POLLIN}, {other, POLLIN}}};
  ::poll(watches.data(), watches.size(), static_cast<int>(wait.count()));
  if (watches[0].revents != 0) {
    hear_supervisor();
  } else if (watches[1].revents == 0 && uptime_now() >= due) {
    call_server();
  }
  if (!file_ && !result_ && has_lapsed())
    conclude({.ending = Ending::kLost, .detail = "Its lease had ended before it could start"});
}

void LeasedAttempt::call_server() {
  if (result_ && !has_log_to_send()) return send_result();
  uptime_now() >= next_call_ ? renew() : send_log();
}

std::optional<RawJson> LeasedAttempt::call(const char* verb, Json body) try {
  body["holder"] = holder_;
  return server_.call(
      {.method = "POST",
       .target = fmt::format("/v1/leases/{}/{}", spec_.id.text(), verb),
       .body = dump_json(body),
       .answer_within = std::max<Duration>(lease_.terms().length / 6, std::chrono::seconds(1))});
} catch (const Error& error) {
  const std::string_view message = error.what();
  trouble_ = error.code() == "time_limit" ? "The server does not answer"
                                          : message.substr(0, message.find('\n'));
  rest_until_ = uptime_now() + lease_.terms().try_again_every();
  if (error.kind() == ErrorKind::kTooLarge) log_sent_ = UINT64_MAX;
  if (error.code() == kLeaseLostCode) {
    revoked_ = true;
    lease_.note_renewal(-LeaseTerms::kLongest * 2);
    send_order(channel_.get(), Order::kKill);
  }
  return std::nullopt;
}

void LeasedAttempt::renew() {
  const Duration sent_at = uptime_now();
  const auto reply = call("renew", Json::object());
  if (!reply) return;
  const auto renewal = reply->as<RenewalView>();
  lease_.note_renewal(renewed_ = sent_at);
  next_call_ = sent_at + lease_.terms().renew_every();
  if (result_) return;
  if (!file_)
    return renewal.cancelled ? conclude({.ending = Ending::kCancelled}) : start(renewal.fence);
  if (renewal.cancelled) send_order(channel_.get(), renewal.forced ? Order::kKill : Order::kCancel);
}

void LeasedAttempt::send_log() {
  const auto size = std::min<std::uint64_t>(log_size_ - log_sent_, kLeasedLogPieceBytes);
  const std::string piece = read_at(file_.get(), kLogStart + log_sent_, size);
  if (piece.empty()) log_size_ = log_sent_;
  if (call("log", {{"offset", log_sent_}, {"bytes", to_base64(piece)}})) log_sent_ += piece.size();
}

void LeasedAttempt::send_result() {
  const AttemptResult& result = result_.value();
  told_ = call("end", {{"ending", kEndingNames.at(static_cast<std::size_t>(result.ending))},
                       {"code", result.code},
                       {"detail", result.detail},
                       {"interrupted", result.interrupted},
                       {"last", last_}})
              .has_value();
}

void LeasedAttempt::start(std::int64_t fence) try {
  spec_.environment.push_back(fmt::format("FLOW_FENCE={}", fence));
  spool_.open_sandbox(spec_.sandbox.text(), nullptr);
  file_ = open_file(spool_.attempt(spec_.id.text()), O_RDWR | O_CREAT | O_EXCL);
  if (!send_message(channel_.get(), MessageKind::kAssignment,
                    encode_assignment(spool_.root(), spec_), file_.get())) {
    throw_errno("send");
  }
} catch (const std::system_error& error) {
  conclude({.ending = Ending::kLaunchFailed,
            .detail = "Cannot start the command: " + error.code().message()});
}

void LeasedAttempt::hear_supervisor() {
  Message message = receive_message(channel_.get(), MSG_DONTWAIT);
  if (message.kind == MessageKind::kClosed) return sweep();
  if (message.kind == MessageKind::kOutput) {
    log_size_ = end_of_whole_records(file_.get(), kLogStart + log_size_) - kLogStart;
  }
  if (message.kind != MessageKind::kReport) return;
  message.read_long_body();
  auto report = Report::decode(message.body);
  report ? conclude(std::move(report->result)) : sweep();
}

/// The supervisor has gone with no report, and may have left the command running.
void LeasedAttempt::sweep() {
  AttemptContents contents = read_attempt(file_.get());
  if (contents.result) return conclude(std::move(*contents.result));
  kill_unleased(spec_.id, contents);
  conclude({.ending = Ending::kLost, .detail = "Its supervisor was killed"});
}

void LeasedAttempt::conclude(AttemptResult result) {
  channel_.reset();
  if (file_) log_size_ = strip_result(file_.get());
  result_ = std::move(result);
}

}  // namespace flow

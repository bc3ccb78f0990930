#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>

#include "cli/client/local_daemon.hpp"
#include "cli/client/transport.hpp"
#include "shared/base/error.hpp"
#include "shared/protocol/home_lock.hpp"

namespace flow {
namespace {

class LocalCall final : public SentCall {
 public:
  explicit LocalCall(Fd connection) : connection_(std::move(connection)) {}

  [[nodiscard]] int reply_fd() const override { return connection_.get(); }
  bool withdraw() override {
    ::shutdown(connection_.get(), SHUT_WR);
    return true;
  }

 private:
  Fd connection_;
};

class LocalTransport final : public Transport {
 public:
  explicit LocalTransport(bool may_start) : may_start_(may_start) {}

  std::unique_ptr<SentCall> send(const Call& call, const CallHeaders& headers) override {
    Fd connection = may_start_ ? connect_or_start_daemon(home_) : connect_to_daemon(home_);
    if (!connection) {
      throw Error(
          ErrorKind::kUnavailable, "not_running",
          "No daemon is running for " + home_.path() + ". 'flowctl daemon start' starts one");
    }
    send_call(connection, call, headers);
    return std::make_unique<LocalCall>(std::move(connection));
  }

  void recover(const LostCall& loss) override {
    constexpr int kMostLosses = 50;
    if (loss.in_a_row > kMostLosses) {
      throw Error(ErrorKind::kUnavailable, "unreachable",
                  "flowd keeps dying before it answers: see " + home_.log());
    }
    if (loss.waiting && may_start_) await_end_of_stop(loss);
    // A new home would know nothing of this request, and carry it out again.
    if (::access(home_.lock().c_str(), F_OK) != 0) {
      throw Error(ErrorKind::kUnavailable, "unreachable",
                  "flowd has gone, as " + home_.path() + " was deleted");
    }
  }

  bool mend(const Error& error) override {
    if (error.code() != "daemon_outdated" || has_upgraded_) return false;
    has_upgraded_ = true;
    stop_daemon(home_, StopReason::kUpgrade);
    return true;
  }

 private:
  void await_end_of_stop(const LostCall& loss) const {
    Fd mark = watch_stop_mark(home_);
    if (!mark) return;
    std::fputs(
        "flowctl: flowd was stopped. Running steps go on; waiting for 'flowctl daemon start'\n",
        stderr);
    // A deleted home wakes nobody, and Linux allows a user too few inotify instances for each
    // waiting client to have one.
    constexpr int kLookAgainMs = 1000;
    while (mark && loss.wait(mark.get(), kLookAgainMs)) mark = watch_stop_mark(home_);
  }

  Home home_ = Home::locate();
  bool may_start_;
  bool has_upgraded_ = false;
};

}  // namespace

std::unique_ptr<Transport> make_local_transport(const ClientOptions& options) {
  return std::make_unique<LocalTransport>(options.start_daemon);
}

}  // namespace flow

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/client/call_waiter.hpp"
#include "cli/client/local_daemon.hpp"
#include "cli/client/transport.hpp"
#include "shared/base/error.hpp"
#include "shared/os/unix_socket.hpp"
#include "shared/protocol/home_lock.hpp"

namespace flow {
namespace {

class LocalConnection final : public CallConnection {
 public:
  LocalConnection(Fd socket, const Call& call, const CallHeaders& headers)
      : socket_(std::move(socket)),
        request_(format_local_request(call, headers)),
        unsent_(request_) {}

  [[nodiscard]] pollfd awaited() const override {
    return {socket_.get(), static_cast<short>(is_sending() ? POLLIN | POLLOUT : POLLIN)};
  }

  void enclose(Fd descriptor) override { enclosure_ = std::move(descriptor); }

  void send_more() override {
    if (!is_sending()) return;
    const int enclosed = enclosure_.get();
    const ssize_t count = send_part(socket_.get(), unsent_, {&enclosed, enclosure_ ? 1U : 0U});
    if (count > 0) enclosure_.reset();
    if (count >= 0) unsent_.remove_prefix(static_cast<std::size_t>(count));
    // A daemon that takes no more may have said why.
    is_refused_ = count < 0 && errno != EAGAIN;
  }

  bool withdraw() override {
    if (!is_sending()) ::shutdown(socket_.get(), SHUT_WR);
    return true;
  }

  [[nodiscard]] bool may_have_arrived() const override {
    int unread = 0;
    ::ioctl(socket_.get(), SIOCOUTQ, &unread);
    return unsent_.empty() && unread == 0;
  }

  // The daemon sees this as a close, and what it has not read can still be counted afterwards.
  void hang_up() override { ::shutdown(socket_.get(), SHUT_RDWR); }

 private:
  [[nodiscard]] bool is_sending() const { return !unsent_.empty() && !is_refused_; }

  Fd socket_;
  Fd enclosure_;
  std::string request_;
  std::string_view unsent_;
  bool is_refused_ = false;
};

class LocalTransport final : public Transport {
 public:
  explicit LocalTransport(bool may_start) : may_start_(may_start) {}

  [[nodiscard]] Duration patience() const override { return Duration(1500); }

  std::unique_ptr<CallConnection> open(const Call& call, const CallHeaders& headers,
                                       CallWaiter& waiter) override {
    Fd connection = connect_without_waiting(home_);
    if (!connection) connection = await_connection(waiter);
    if (!connection) {
      throw Error(
          ErrorKind::kUnavailable, "not_running",
          "No daemon is running for " + home_.path() + ". 'flowctl daemon start' starts one");
    }
    return std::make_unique<LocalConnection>(std::move(connection), call, headers);
  }

  void recover(const LostCall& loss, CallWaiter& waiter) override {
    constexpr int kMostLosses = 50;
    if (loss.in_a_row > kMostLosses) {
      throw Error(ErrorKind::kUnavailable, "unreachable",
                  "flowd keeps dying before it answers: see " + home_.log());
    }
    if (loss.waiting && may_start_) await_end_of_stop(waiter);
    // A new home would know nothing of this request, and carry it out again.
    if (::access(home_.lock().c_str(), F_OK) != 0) {
      throw Error(ErrorKind::kUnavailable, "unreachable",
                  "flowd has gone, as " + home_.path() + " was deleted");
    }
  }

  bool mend(const Error& error, CallWaiter& waiter) override {
    const bool gives_way = error.code() == "daemon_outdated" || error.code() == "daemon_restricted";
    if (!gives_way || has_upgraded_) return false;
    has_upgraded_ = true;
    waiter.await_job([home = home_] { stop_daemon(home, StopReason::kUpgrade); });
    return true;
  }

 private:
  [[nodiscard]] Fd await_connection(const CallWaiter& waiter) const {
    const auto connection = std::make_shared<Fd>();
    waiter.await_job([connection, home = home_, may_start = may_start_] {
      *connection = may_start ? connect_or_start_daemon(home) : connect_to_daemon(home);
    });
    return std::move(*connection);
  }

  void await_end_of_stop(CallWaiter& waiter) const {
    Fd mark = watch_stop_mark(home_);
    if (!mark) return;
    std::fputs(
        "flowctl: flowd was stopped. Running steps go on; waiting for 'flowctl daemon start'\n",
        stderr);
    // A deleted home wakes nobody, and Linux allows a user too few inotify instances for each
    // waiting client to have one.
    constexpr Duration kLookAgain = std::chrono::seconds(1);
    while (mark && waiter.await({mark.get(), POLLIN}, kLookAgain)) mark = watch_stop_mark(home_);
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

// All that flowctl-remote has beyond flowctl: http and https, by way of cpp-httplib.

#include <fcntl.h>
#include <fmt/format.h>
#include <httplib.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "cli/client/call_waiter.hpp"
#include "cli/client/transport.hpp"
#include "shared/base/error.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

struct ServerUrl {
  std::string origin;
  std::string prefix;  ///< Where a proxy serves flowd below a path.

  static ServerUrl parse(const std::string& url) {
    const std::size_t host = url.find("://") + 3;
    const bool known = url.starts_with("http://") || url.starts_with("https://");
    const std::size_t path = known ? std::min(url.find('/', host), url.size()) : 0;
    if (!known || path == host || url.find_first_of("@?# \r\n") != std::string::npos) {
      throw invalid(fmt::format("'{}' is no server's URL: give http[s]://HOST[:PORT][/PATH]", url));
    }
    ServerUrl parsed{url.substr(0, path), url.substr(path)};
    while (parsed.prefix.ends_with('/')) parsed.prefix.pop_back();
    return parsed;
  }

  /// With no port, and an IPv6 address with no brackets.
  [[nodiscard]] std::string host() const {
    const std::string rest = origin.substr(origin.find("://") + 3);
    return rest.starts_with('[') ? rest.substr(1, rest.find(']') - 1)
                                 : rest.substr(0, rest.find(':'));
  }
};

struct RemoteFailure {
  std::string reason;
  bool was_sent = true;
};

RemoteFailure describe_remote_failure(httplib::Error error) {
  switch (error) {
    case httplib::Error::Connection:
      return {"nothing answers there. Check the address, and that flowd has --listen", false};
    case httplib::Error::ConnectionTimeout:
      return {"connecting timed out. Check the address", false};
    case httplib::Error::SSLConnection:
      return {"TLS failed. Does it speak plain http://?", false};
    case httplib::Error::SSLLoadingCerts:
    case httplib::Error::SSLServerVerification:
      return {
          "its certificate is not trusted, or its subjectAltName lacks that host. SSL_CERT_FILE "
          "can name a CA",
          false};
    default:
      return {"the connection broke (" + httplib::to_string(error) + ")"};
  }
}

/// cpp-httplib settles for a certificate's common name where its alternative names do not match, so
/// OpenSSL checks those as it checks the chain.
void require_alternative_name(SSL_CTX* tls, const std::string& host) {
  X509_VERIFY_PARAM* checks = ::SSL_CTX_get0_param(tls);
  ::X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  const bool is_address = ::X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) == 1;
  if (is_address) return;
  if (host.empty() || ::X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size()) != 1) {
    throw invalid(fmt::format("No certificate can be checked for the host '{}'", host));
  }
}

/// A run may be silent for hours: only probes tell that from a host that has gone.
void keep_probing(int socket) {
  const int on = 1;
  const int seconds = 30;
  ::setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
  ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof(seconds));
  ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &seconds, sizeof(seconds));
}

/// The library's client blocks, so `run` has a thread of its own. It passes the reply's body on
/// through a socket, which can be polled and holds the thread back for a slow reader.
class RemoteRequest {
 public:
  RemoteRequest(const ServerUrl& url, httplib::Request request, Fd body)
      : client_(url.origin), request_(std::move(request)), body_(std::move(body)) {
    if (SSL_CTX* tls = client_.ssl_context()) require_alternative_name(tls, url.host());
    client_.set_connection_timeout(std::chrono::seconds(10));
    client_.set_read_timeout(std::chrono::hours(24));
    client_.set_tcp_nodelay(true);
    client_.set_socket_options([this](int socket) { adopt(socket); });
    request_.response_handler = [this](const httplib::Response& head) { return take_head(head); };
    request_.content_receiver = [this](const char* bytes, std::size_t size, auto /*offset*/,
                                       auto /*total*/) {
      return ::send(body_.get(), bytes, size, MSG_NOSIGNAL) == static_cast<ssize_t>(size);
    };
  }

  void run() {
    const httplib::Result result = client_.send(request_);
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = describe_remote_failure(result.error());
    body_.reset();
    ended_.notify_all();
  }

  /// Gives whether `run` has ended, which a name's look-up can keep it from. The library's own
  /// `stop` would wait for a connection or a handshake.
  bool stop() {
    std::unique_lock lock(mutex_);
    is_stopped_ = true;
    if (socket_) ::shutdown(socket_.get(), SHUT_RDWR);
    return ended_.wait_for(lock, std::chrono::milliseconds(500), [this] { return !body_; });
  }

  std::optional<ReplyHead> head() {
    const std::scoped_lock lock(mutex_);
    return head_;
  }

  RemoteFailure failure() {
    const std::scoped_lock lock(mutex_);
    return failure_.value_or(RemoteFailure{"it does not answer"});
  }

 private:
  void adopt(int socket) {
    keep_probing(socket);
    const std::scoped_lock lock(mutex_);
    socket_.reset(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
    if (is_stopped_) ::shutdown(socket, SHUT_RDWR);
  }

  bool take_head(const httplib::Response& head) {
    const std::scoped_lock lock(mutex_);
    if (head.status == 502 || head.status == 504) {
      failure_ = {fmt::format("its proxy gets no answer from flowd (HTTP {})", head.status)};
      return false;
    }
    head_ = {.status = head.status, .content_type = head.get_header_value("Content-Type")};
    return true;
  }

  httplib::Client client_;
  httplib::Request request_;

  std::mutex mutex_;
  std::condition_variable ended_;
  Fd body_;  ///< Closed as `run` ends.
  Fd socket_;
  bool is_stopped_ = false;
  std::optional<ReplyHead> head_;
  std::optional<RemoteFailure> failure_;
};

/// It cannot withdraw, as a proxy takes a half-closed connection for a closed one.
class RemoteConnection final : public CallConnection {
 public:
  RemoteConnection(const ServerUrl& url, httplib::Request request, RemoteFailure& report)
      : report_(report) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw_errno("socketpair");
    }
    body_.reset(ends[0]);
    request_ = std::make_shared<RemoteRequest>(url, std::move(request), Fd(ends[1]));
    thread_ = start_thread_without_signals([shared = request_] { shared->run(); });
  }

  ~RemoteConnection() override { hang_up(); }

  [[nodiscard]] pollfd awaited() const override { return {body_.get(), POLLIN}; }
  [[nodiscard]] std::optional<ReplyHead> head() const override { return request_->head(); }
  [[nodiscard]] bool may_have_arrived() const override { return request_->failure().was_sent; }

  void hang_up() override {
    if (!thread_.joinable()) return;
    body_.reset();
    request_->stop() ? thread_.join() : thread_.detach();
    report_ = request_->failure();
  }

 private:
  RemoteFailure& report_;
  Fd body_;
  std::shared_ptr<RemoteRequest> request_;
  std::thread thread_;
};

class RemoteTransport final : public Transport {
 public:
  explicit RemoteTransport(const std::string& url) : url_(ServerUrl::parse(url)) {}

  [[nodiscard]] Duration patience() const override { return std::chrono::seconds(4); }

  std::unique_ptr<CallConnection> open(const Call& call, const CallHeaders& headers,
                                       CallWaiter& /*waiter*/) override {
    httplib::Request request;
    request.method = call.method;
    request.path = url_.prefix + call.path_and_query();
    request.body = call.body;
    request.headers = {headers.begin(), headers.end()};
    request.set_header("Content-Type", "application/json");
    request.set_header("User-Agent", "flowctl/" FLOW_VERSION);
    return std::make_unique<RemoteConnection>(url_, std::move(request), failure_);
  }

  void recover(const LostCall& loss, CallWaiter& waiter) override {
    // A call that was answered, or that waits for a run, is worth about two minutes. A wait may get
    // no byte until the run ends.
    const int most_losses = loss.answered || loss.waiting ? 75 : 5;
    const bool never_there = !loss.answered && !failure_.was_sent && loss.in_a_row == 1;
    if (never_there || loss.in_a_row > most_losses) {
      throw Error(ErrorKind::kUnavailable, "unreachable",
                  fmt::format("Cannot reach {}: {}", url_.origin, failure_.reason));
    }
    waiter.back_off(loss.in_a_row);
  }

 private:
  ServerUrl url_;
  RemoteFailure failure_;
};

std::unique_ptr<Transport> make_httplib_transport(const ClientOptions& options) {
  return std::make_unique<RemoteTransport>(options.server);
}

[[maybe_unused]] const TransportMaker kRegistered = make_remote_transport = make_httplib_transport;

}  // namespace

}  // namespace flow

// All that flowctl-remote has beyond flowctl: http and https, by way of cpp-httplib.

#include <fcntl.h>
#include <fmt/format.h>
#include <httplib.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <unistd.h>
#include <array>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "cli/client/call_waiter.hpp"
#include "cli/client/proxy.hpp"
#include "cli/client/transport.hpp"
#include "shared/base/error.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/os/file.hpp"
#include "shared/os/program.hpp"
#include "shared/protocol/caller.hpp"

namespace flow {
namespace {

struct RemoteFailure {
  std::string reason;
  bool was_sent = true;
  bool may_pass = was_sent;  ///< Whether a first call is worth sending again.
};

/// The way to a server.
struct RemoteRoute {
  ServerUrl url;
  std::optional<Proxy> proxy;
};

RemoteFailure describe_remote_failure(httplib::Error error) {
  switch (error) {
    case httplib::Error::Connection:
      return {"nothing answers there. Check the address, and that flowd has --listen", false};
    case httplib::Error::ConnectionTimeout:
      return {"connecting timed out. Check the address", false};
    case httplib::Error::SSLConnection:
      return {"TLS failed. Does it speak plain http://?", false};
    default:
      return {"the connection broke (" + httplib::to_string(error) + ")"};
  }
}

/// Zero is for no answer.
RemoteFailure describe_proxy_refusal(int status) {
  if (status == 0) return {"the proxy does not answer. Check its address", false};
  if (status == 407) return {"the proxy wants a user and password in its URL (HTTP 407)", false};
  return {fmt::format("the proxy does not connect to it (HTTP {})", status), false, status >= 500};
}

/// Nothing for a reply that is worth reading. flowd's own 503 is in JSON, and it never redirects.
std::optional<RemoteFailure> describe_foreign_head(const httplib::Response& head) {
  const bool is_json = head.get_header_value("Content-Type").starts_with("application/json");
  if (head.status >= 502 && !(head.status == 503 && is_json)) {
    return {{fmt::format("its proxy gets no answer from flowd (HTTP {})", head.status)}};
  }
  if (head.status == 407) return describe_proxy_refusal(head.status);
  if (head.status / 100 != 3) return std::nullopt;
  return {{fmt::format("it redirects to '{}'. Give --server the final address",
                       excerpt(head.get_header_value("Location"), 200)),
           false}};
}

/// An OpenSSL that came with flowctl looks where the system that built it keeps certificates.
void trust_system_authorities(SSL_CTX* tls) {
  ::SSL_CTX_set_default_verify_paths(tls);
  const bool chosen =
      !(environment_text("SSL_CERT_FILE") + environment_text("SSL_CERT_DIR")).empty();
  if (chosen || ::access(::X509_get_default_cert_file(), R_OK) == 0) return;
  for (const char* bundle :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (::access(bundle, R_OK) == 0 && ::SSL_CTX_load_verify_locations(tls, bundle, nullptr) == 1)
      return;
  }
}

void require_alternative_name(SSL_CTX* tls, std::string host) {
  if (host.ends_with('.')) host.pop_back();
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

/// The library's versions differ in what they call it.
SSL_CTX* tls_context_of(const auto& client) {
  if constexpr (requires { client.tls_context(); }) {
    return static_cast<SSL_CTX*>(client.tls_context());
  } else {
    return client.ssl_context();
  }
}

/// The library's client blocks, so `run` has a thread of its own. It passes the reply's body on
/// through a socket, which can be polled and holds the thread back for a slow reader.
class RemoteRequest {
 public:
  RemoteRequest(RemoteRoute route, httplib::Request request, Fd body)
      : route_(std::move(route)), request_(std::move(request)), body_(std::move(body)) {
    client_ = route_.url.uses_tls ? make_tls_client() : make_plain_client();
    client_->set_connection_timeout(std::chrono::seconds(10));
    client_->set_read_timeout(std::chrono::hours(24));
    client_->set_tcp_nodelay(true);
    client_->set_socket_options([this](int socket) { adopt(socket); });
    request_.response_handler = [this](const httplib::Response& head) { return take_head(head); };
    request_.content_receiver = [this](const char* bytes, std::size_t size, auto /*offset*/,
                                       auto /*total*/) {
      return ::send(body_.get(), bytes, size, MSG_NOSIGNAL) == static_cast<ssize_t>(size);
    };
  }

  void run() {
    const httplib::Result result = client_->send(request_);
    const std::scoped_lock lock(mutex_);
    const bool unconnected = result.error() == httplib::Error::Connection ||
                             result.error() == httplib::Error::ConnectionTimeout;
    if (!failure_) {
      failure_ = route_.proxy && unconnected ? describe_proxy_refusal(0)
                                             : describe_remote_failure(result.error());
    }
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
  std::unique_ptr<httplib::ClientImpl> make_plain_client() {
    const auto& [url, proxy] = route_;
    auto client = std::make_unique<httplib::ClientImpl>(url.endpoint.host, url.endpoint.port);
    if (!proxy) return client;
    client->set_proxy(proxy->endpoint.host, proxy->endpoint.port);
    if (!proxy->authorization.empty())
      request_.set_header("Proxy-Authorization", proxy->authorization);
    return client;
  }

  /// OpenSSL checks the certificate. The library's check minds the case of a name, and settles for
  /// the common name where no alternative name matches.
  std::unique_ptr<httplib::ClientImpl> make_tls_client() {
    const Endpoint& first_stop = route_.proxy ? route_.proxy->endpoint : route_.url.endpoint;
    auto client = std::make_unique<httplib::SSLClient>(first_stop.host, first_stop.port);
    SSL_CTX* tls = tls_context_of(*client);
    if (tls == nullptr) throw invalid("TLS cannot be set up: check OpenSSL's configuration");
    client->enable_server_certificate_verification(false);
    trust_system_authorities(tls);
    require_alternative_name(tls, route_.url.endpoint.host);
    ::SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, nullptr);
    ::SSL_CTX_set_cert_verify_callback(tls, check_certificate, this);
    if (route_.proxy) tunnel_before_handshake(tls);
    return client;
  }

  /// The library's own tunnel takes most refusals for success, and passes the proxy's password on
  /// to the server. So it is told that the proxy is the server, and OpenSSL calls here once
  /// connected.
  void tunnel_before_handshake(SSL_CTX* tls) {
    request_.set_header("Host", route_.url.authority());
    SSL_CTX_set_app_data(tls, this);
    ::SSL_CTX_set_info_callback(tls, [](const SSL* session, int event, int /*value*/) {
      if (event != SSL_CB_HANDSHAKE_START || ::SSL_in_before(session) == 0) return;
      void* self = SSL_CTX_get_app_data(::SSL_get_SSL_CTX(session));
      static_cast<RemoteRequest*>(self)->open_tunnel(const_cast<SSL*>(session));
    });
  }

  void open_tunnel(SSL* session) {
    const int status = route_.proxy.value().open_tunnel(::SSL_get_fd(session), route_.url.endpoint);
    if (status / 100 != 2) return refuse(describe_proxy_refusal(status));
    // The name that its certificate must have, which an address has none of.
    SSL_set_tlsext_host_name(session, ::X509_VERIFY_PARAM_get0_host(::SSL_get0_param(session), 0));
  }

  static int check_certificate(X509_STORE_CTX* chain, void* request) {
    if (::X509_verify_cert(chain) == 1) return 1;
    static_cast<RemoteRequest*>(request)->refuse(
        {fmt::format("its certificate is not trusted ({}). Its subjectAltName must hold that host, "
                     "and SSL_CERT_FILE can name a CA",
                     ::X509_verify_cert_error_string(::X509_STORE_CTX_get_error(chain))),
         false});
    return 0;
  }

  /// Nothing more can be sent, whatever the library makes of it.
  void refuse(RemoteFailure failure) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::move(failure);
    ::shutdown(socket_.get(), SHUT_RDWR);
  }

  void adopt(int socket) {
    keep_probing(socket);
    const std::scoped_lock lock(mutex_);
    socket_.reset(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
    if (is_stopped_) ::shutdown(socket, SHUT_RDWR);
  }

  bool take_head(const httplib::Response& head) {
    const std::scoped_lock lock(mutex_);
    failure_ = describe_foreign_head(head);
    if (failure_) return false;
    head_ = {.status = head.status, .content_type = head.get_header_value("Content-Type")};
    return true;
  }

  RemoteRoute route_;
  httplib::Request request_;
  std::unique_ptr<httplib::ClientImpl> client_;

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
  RemoteConnection(const RemoteRoute& route, httplib::Request request, RemoteFailure& report)
      : report_(report) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw_errno("socketpair");
    }
    body_.reset(ends[0]);
    request_ = std::make_shared<RemoteRequest>(route, std::move(request), Fd(ends[1]));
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
  explicit RemoteTransport(const ServerUrl& url)
      : route_{url, Proxy::for_server(url, Caller::current())} {}

  [[nodiscard]] Duration patience() const override { return std::chrono::seconds(4); }

  std::unique_ptr<CallConnection> open(const Call& call, const CallHeaders& headers,
                                       CallWaiter& /*waiter*/) override {
    httplib::Request request;
    request.method = call.method;
    request.path = route_.url.prefix + call.path_and_query();
    request.body = call.body;
    request.headers = {headers.begin(), headers.end()};
    request.set_header("Host", route_.url.authority());
    request.set_header("Content-Type", "application/json");
    request.set_header("User-Agent", "flowctl/" FLOW_VERSION);
    return std::make_unique<RemoteConnection>(route_, std::move(request), failure_);
  }

  void recover(const LostCall& loss, CallWaiter& waiter) override {
    // A call that was answered, or that waits for a run, is worth about two minutes. A wait may get
    // no byte until the run ends.
    const int most_losses = loss.answered || loss.waiting ? 75 : 5;
    const bool never_there = !loss.answered && !failure_.may_pass && loss.in_a_row == 1;
    if (never_there || loss.in_a_row > most_losses) {
      const auto& [url, proxy] = route_;
      const std::string way =
          proxy ? fmt::format(" through {} ({})", proxy->endpoint.text(), proxy->variable) : "";
      throw Error(ErrorKind::kUnavailable, "unreachable",
                  fmt::format("Cannot reach {}{}: {}", url.origin(), way, failure_.reason));
    }
    waiter.back_off(loss.in_a_row);
  }

 private:
  RemoteRoute route_;
  RemoteFailure failure_;
};

std::unique_ptr<Transport> make_httplib_transport(const ClientOptions& options) {
  return std::make_unique<RemoteTransport>(ServerUrl::parse(options.server));
}

[[maybe_unused]] const TransportMaker kRegistered = make_remote_transport = make_httplib_transport;

}  // namespace

}  // namespace flow

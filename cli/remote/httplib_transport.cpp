// All that flowctl-remote has beyond flowctl: http and https, by way of cpp-httplib.

#include <fmt/format.h>
#include <httplib.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <future>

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
      return {"its certificate is not trusted for that name. SSL_CERT_FILE can name a CA", false};
    default:
      return {"the connection broke (" + httplib::to_string(error) + ")"};
  }
}

/// The library's client blocks, so it runs on a thread and relays the reply to a socket pair.
class RemoteCall final : public SentCall {
 public:
  RemoteCall(const std::string& origin, httplib::Request request, RemoteFailure& report)
      : client_(origin), request_(std::move(request)), report_(report) {
    constexpr time_t kConnectSeconds = 10;
    constexpr time_t kSilenceSeconds = 24 * time_t{3600};
    client_.set_connection_timeout(kConnectSeconds);
    client_.set_read_timeout(kSilenceSeconds);
    client_.set_tcp_nodelay(true);
    client_.set_socket_options(keep_probing);
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw_errno("socketpair");
    }
    reply_.reset(ends[0]);
    relay_.reset(ends[1]);
    start_without_signals();
  }

  ~RemoteCall() override {
    ::shutdown(reply_.get(), SHUT_RDWR);
    // Until the thread has connected there is nothing to stop, so once may not be enough.
    do {
      client_.stop();
    } while (done_.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready);
    report_ = failure_;
  }

  [[nodiscard]] int reply_fd() const override { return reply_.get(); }
  /// A proxy takes a half-closed connection for a closed one.
  bool withdraw() override { return false; }

 private:
  /// A run may be silent for hours: only probes tell that from a host that has gone.
  static void keep_probing(int socket) {
    const int on = 1;
    const int seconds = 30;
    ::setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
    ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof(seconds));
    ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &seconds, sizeof(seconds));
  }

  void start_without_signals() {
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    done_ = std::async(std::launch::async, [this] { run(); });
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void run() {
    request_.response_handler = [this](const httplib::Response& head) { return relay_head(head); };
    request_.content_receiver = [this](const char* bytes, std::size_t size, auto /*offset*/,
                                       auto /*total*/) { return relay({bytes, size}); };
    const httplib::Result result = client_.send(request_);
    if (failure_.reason.empty()) failure_ = describe_remote_failure(result.error());
    if (result && !is_stream_) relay_whole_reply();
    relay_.reset();
  }

  bool relay_head(const httplib::Response& head) {
    status_ = head.status;
    if (status_ == 502 || status_ == 504) {
      failure_ = {fmt::format("its proxy gets no answer from flowd (HTTP {})", status_)};
      return false;
    }
    is_stream_ = head.get_header_value("Content-Type") == "application/x-ndjson";
    return !is_stream_ ||
           relay(fmt::format("HTTP/1.0 {}\r\nContent-Type: application/x-ndjson\r\n\r\n", status_));
  }

  /// A reply that is no stream is held until it is whole, as a proxy may have dropped its length.
  bool relay(std::string_view bytes) {
    if (is_stream_) return pass_on(bytes);
    body_ += bytes;
    return true;
  }

  void relay_whole_reply() {
    pass_on(
        fmt::format("HTTP/1.0 {}\r\nContent-Length: {}\r\n\r\n{}", status_, body_.size(), body_));
  }

  bool pass_on(std::string_view bytes) {
    return ::send(relay_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }

  httplib::Client client_;
  httplib::Request request_;
  RemoteFailure& report_;
  Fd reply_;
  std::future<void> done_;

  // The thread's own, until it ends.
  Fd relay_;
  RemoteFailure failure_;
  int status_ = 0;
  bool is_stream_ = false;
  std::string body_;
};

class RemoteTransport final : public Transport {
 public:
  explicit RemoteTransport(const std::string& url) : url_(ServerUrl::parse(url)) {}

  std::unique_ptr<SentCall> send(const Call& call, const CallHeaders& headers) override {
    httplib::Request request;
    request.method = call.method;
    request.path = url_.prefix + call.target;
    request.body = call.body;
    request.headers = {headers.begin(), headers.end()};
    request.set_header("Content-Type", "application/json");
    request.set_header("User-Agent", "flowctl/" FLOW_VERSION);
    return std::make_unique<RemoteCall>(url_.origin, std::move(request), failure_);
  }

  void recover(const LostCall& loss) override {
    // A call that was answered, or that waits for a run, is worth about two minutes. A wait may get
    // no byte until the run ends.
    const int most_losses = loss.answered || loss.waiting ? 64 : 5;
    const bool never_there = !loss.answered && !failure_.was_sent && loss.in_a_row == 1;
    if (never_there || loss.in_a_row > most_losses) {
      throw Error(ErrorKind::kUnavailable, "unreachable",
                  fmt::format("Cannot reach {}: {}", url_.origin, failure_.reason));
    }
    constexpr int kFirstDelayMs = 30;
    if (!loss.wait(-1, kFirstDelayMs << std::min(loss.in_a_row, 6))) {
      throw Error(ErrorKind::kConflict, "withdrawn", "Gave up waiting for " + url_.origin);
    }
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

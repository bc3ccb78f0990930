#include "cli/attach/lease_renewer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sys/prctl.h>
#include <array>
#include <filesystem>

#include "cli/attach/leased_attempt.hpp"
#include "shared/base/error.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/program.hpp"
#include "shared/os/signals.hpp"
#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/process_tree.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

constexpr const char* kRenewerName = "flow-lease";
constexpr int kLongestWaitForRenewerMs = 500;

/// What flowctl has heard of its run. It sends this with each change.
struct RunNews {
  std::string run;
  std::int64_t attempt = 0;  ///< The newest.
  std::int64_t number = 0;
  bool ended = false;

  [[nodiscard]] std::string encode() const {
    return WireWriter().text(run).number(attempt).number(number).number(ended ? 1 : 0).take();
  }

  void update(std::string_view bytes) {
    WireReader in(bytes);
    run = in.text();
    const std::int64_t key = in.number();
    const std::int64_t its_number = in.number();
    if (its_number > number) std::tie(attempt, number) = std::pair(key, its_number);
    ended = in.number() != 0;
  }
};

class Renewer {
 public:
  Renewer(const LeasePlan& plan, Fd caller, Fd link, std::string folder)
      : plan_(plan),
        server_(connect_client(plan.server)),
        caller_(std::move(caller)),
        link_(std::move(link)),
        spool_(std::move(folder)) {}

  void serve() {
    spool_.create();
    while (caller_ && !news_.ended) {
      if (news_.number == begun_) {
        hear_caller(0);
      } else if (Fd supervisor = borrow_supervisor()) {
        see_through(std::move(supervisor));
      }
    }
    // Or its slot would be held through a backoff, and then through a lease that nobody takes up.
    if (!news_.ended && !news_.run.empty()) cancel_run();
  }

 private:
  void hear_caller(int flags) {
    const Message message = receive_message(caller_.get(), flags);
    if (message.kind == MessageKind::kClosed) caller_.reset();
    if (message.kind == MessageKind::kOrder) news_.update(message.body);
  }

  /// Unset where the caller has spoken first. The first supervisor is offered unasked.
  Fd borrow_supervisor() {
    if (begun_ > 0 && !std::exchange(has_asked_, true))
      send_message(link_.get(), MessageKind::kWanted);
    std::array<pollfd, 2> watches{{{caller_.get(), POLLIN}, {link_.get(), POLLIN}}};
    ::poll(watches.data(), watches.size(), -1);
    if (watches[0].revents != 0) {
      hear_caller(MSG_DONTWAIT);
      return {};
    }
    Message offer = receive_message(link_.get(), MSG_DONTWAIT);
    if (offer.kind == MessageKind::kClosed) link_.reset();
    if (offer.kind == MessageKind::kShortage) {
      begun_ = news_.number;
      give_up({.ending = Ending::kLaunchFailed, .detail = "Cannot start a process: " + offer.body});
    }
    return std::move(offer.file);
  }

  [[nodiscard]] AttemptSpec next_spec() const {
    AttemptSpec spec = plan_.command;
    spec.id = {{news_.run}, AttemptKey{news_.attempt}};
    spec.sandbox = {{news_.run}, 1};
    spec.environment.push_back("FLOW_RUN_ID=" + news_.run);
    spec.environment.push_back("FLOW_ATTEMPT=" + std::to_string(news_.number));
    return spec;
  }

  void see_through(Fd supervisor) {
    begun_ = news_.number;
    has_asked_ = false;
    LeasedAttempt attempt(*server_, plan_.holder, *plan_.lease, spool_, next_spec(),
                          std::move(supervisor));
    while (!attempt.is_over()) {
      attempt.advance(caller_.get());
      pollfd news{caller_.get(), POLLIN};
      if (::poll(&news, 1, 0) <= 0) continue;
      hear_caller(MSG_DONTWAIT);
      caller_ ? attempt.ask_server() : attempt.make_last();
    }
    if (const auto result = attempt.untold_result()) give_up(*result);
    news_.ended = news_.ended || !caller_;
  }

  void give_up(const AttemptResult& result) const {
    send_message(caller_.get(), MessageKind::kReport, encode_result(result));
  }

  void cancel_run() {
    server_->call({.method = "POST",
                   .target = "/v1/runs/" + url_escape(news_.run) + "/cancel?brief=true",
                   .body = R"({"force": false})",
                   .answer_within = std::chrono::seconds(5)});
  }

  const LeasePlan& plan_;
  std::unique_ptr<Client> server_;
  Fd caller_;
  Fd link_;
  Spool spool_;
  RunNews news_;
  std::int64_t begun_ = 0;  ///< The number of the last attempt that was given a supervisor.
  bool has_asked_ = false;
};

// An exception must not unwind into the copy of flowctl that forked this.
[[noreturn]] void become_renewer(const LeasePlan& plan, int caller,
                                 const std::string& folder) noexcept {
  int code = EXIT_SUCCESS;
  try {
    ::setsid();
    shed_inheritance(caller);
    const Fd null = open_file("/dev/null", O_RDWR);
    for (int fd = 0; fd < 3; ++fd) ::dup2(null.get(), fd);
    std::ignore = ::chdir(plan.command.directory.c_str());  // SSL_CERT_FILE may be relative.
    retitle_process(kRenewerName);
    ::prctl(PR_SET_NAME, kRenewerName);  // Or `killall flowctl-remote` would end the lease.
    // `caller` stays open to the end, by which flowctl knows that the folder has gone.
    Fd link = receive_message(caller, 0).file;
    Renewer(plan, Fd(::dup(caller)), std::move(link), folder).serve();
  } catch (const std::exception&) {
    code = EXIT_FAILURE;  // Any command that runs is ended by its supervisor, as the lease lapses.
  }
  remove_tree(folder);
  ::_exit(code);
}

std::string make_runner_folder() {
  std::string folder =
      std::filesystem::absolute(std::filesystem::temp_directory_path()) / "flowctl-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) throw_errno(folder);
  return folder;
}

}  // namespace

LeaseRenewer::LeaseRenewer(const LeasePlan& plan, const Fd& link) {
  auto [ours, theirs] = make_channel();
  if (!send_message(ours.get(), MessageKind::kOffer, {}, link.get())) throw_errno("send");
  folder_ = make_runner_folder();
  const AllSignalsBlocked blocked;
  pid_ = ::fork();
  if (pid_ == 0) become_renewer(plan, theirs.get(), folder_);
  if (pid_ < 0) {
    ::rmdir(folder_.c_str());
    throw unavailable("Cannot start a process to keep the lease");
  }
  channel_ = std::move(ours);
}

LeaseRenewer::~LeaseRenewer() {
  if (!channel_) return;
  ::shutdown(channel_.get(), SHUT_WR);
  // A container's first process may reap no orphan.
  pollfd hung_up{channel_.get(), 0};
  const int longest = in_attempt_ ? 0 : kLongestWaitForRenewerMs;
  if (TEMP_FAILURE_RETRY(::poll(&hung_up, 1, longest)) > 0) ::waitpid(pid_, nullptr, 0);
}

void LeaseRenewer::on_event(const ProgressEvent& event) {
  RunNews news;
  if (const auto* run = std::get_if<RunEvent>(&event)) {
    run_has_ended_ = has_ended(run->run.status);
    news.run = run->run.id;
  } else if (const auto* step = std::get_if<StepEvent>(&event)) {
    news.run = step->step.run_id;
  } else if (const auto* started = std::get_if<AttemptStartedEvent>(&event)) {
    if (AttemptKey{started->attempt} > newest_attempt_.key) {
      in_attempt_ = true;
      newest_attempt_ = {{started->run_id}, AttemptKey{started->attempt}};
    }
    news = {started->run_id, started->attempt, started->number};
  } else if (const auto* ended = std::get_if<AttemptEndedEvent>(&event)) {
    in_attempt_ = in_attempt_ && AttemptKey{ended->attempt} != newest_attempt_.key;
  }
  news.ended = run_has_ended_;
  if (!news.run.empty()) send_message(channel_.get(), MessageKind::kOrder, news.encode());
}

std::optional<AttemptResult> LeaseRenewer::take_untold_result() {
  if (!channel_) return std::nullopt;
  const Message message = receive_message(channel_.get(), MSG_DONTWAIT);
  if (message.kind == MessageKind::kReport) return decode_result(message.body);
  if (message.kind != MessageKind::kClosed) return std::nullopt;
  channel_.reset();
  if (run_has_ended_) return std::nullopt;
  // Not left to the supervisor, which whoever killed that process may kill too.
  const Fd file(
      ::open(Spool(folder_).attempt(newest_attempt_.text()).c_str(), O_RDONLY | O_CLOEXEC));
  if (file) kill_unleased(newest_attempt_, read_attempt(file.get()));
  remove_tree(folder_);
  return AttemptResult{.ending = Ending::kLost,
                       .detail = "The process that renewed its lease was killed"};
}

}  // namespace flow

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "daemon/api/authentication.hpp"
#include "daemon/api/metrics.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/base/log.hpp"
#include "daemon/engine/clock.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/executors/executors.hpp"
#include "daemon/http/server.hpp"
#include "daemon/process/config.hpp"
#include "daemon/process/lifetime.hpp"
#include "daemon/stats/summarizer.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/waiters.hpp"
#include "daemon/tester/tester.hpp"
#include "daemon/triggers/triggers.hpp"
#include "daemon/ui/dashboard.hpp"
#include "daemon/upkeep/backup.hpp"
#include "daemon/upkeep/prune.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr Duration kIdleLimit = std::chrono::minutes(10);

std::vector<TcpSocket> listen_on_all(const std::vector<std::string>& addresses) {
  std::vector<TcpSocket> ports(addresses.size());
  std::ranges::transform(addresses, ports.begin(), listen_tcp);
  return ports;
}

std::vector<std::string> addresses_of(const std::vector<TcpSocket>& ports) {
  std::vector<std::string> addresses(ports.size());
  std::ranges::transform(ports, addresses.begin(), &TcpSocket::address);
  return addresses;
}

/// Every part of flowd, in the order in which they start. It is never destroyed, as connections use
/// it until the process ends.
class Daemon {
 public:
  Daemon(const Home& home, const Config& config, const HomeLock& lock, Launcher launcher)
      : home_(home),
        config_(config),
        lifetime_(home, lock, config.on_demand ? std::optional(kIdleLimit) : std::nullopt),
        socket_(lifetime_.listen()),
        ports_(listen_on_all(config.listen)),
        executors_(make_executors(std::move(launcher), {home.path(), config.slurm_spool})),
        engine_(home, config.workers, clock_, *executors_.executor),
        readers_(home.database()) {
    engine_.add(activity_);
    engine_.add(tallies_);
    engine_.add(summarizer_);
    engine_.add(triggers_);
    add_routes(router_, services_);
    add_trigger_routes(router_, services_, triggers_);
    add_token_routes(router_, services_, tokens_);
    add_metrics_routes(router_, services_, tallies_);
    add_stats_routes(router_, services_, summarizer_);
    add_dashboard_routes(router_, services_);
    add_daemon_routes(router_, services_, lifetime_, addresses_of(ports_));
  }

  [[noreturn]] void run() {
    clear_stop_mark(home_);
    announce_start(home_, config_, addresses_of(ports_));
    listen();
    start_retention(engine_, readers_, *executors_.logs, config_.keep_days);
    summarizer_.start();
    StopCause cause = run_until_told();
    // A run may have been admitted between the finding of idleness and the engine's stop.
    while (cause == StopCause::kIdle && is_busy()) cause = run_until_told();
    end_process(home_, config_, cause);
  }

 private:
  void listen() {
    const auto by_peer = [this](const Request& request) {
      return authenticate_local(request, config_.on_demand);
    };
    const auto by_token = [this](const Request& request) {
      return authenticate_bearer(request, tokens_);
    };
    server_.add({std::move(socket_), &router_, by_peer});
    for (TcpSocket& port : ports_) {
      server_.add({std::move(port.socket), &router_, by_token, config_.trusted_proxies});
    }
  }

  StopCause run_until_told() {
    const Waker stop;
    StopCause cause{};
    std::thread watcher([&] {
      cause = lifetime_.wait([this] { return is_busy(); },
                             [this](const Fd& socket) { server_.replace_unix_socket(socket); });
      stop.wake();
    });
    run_engine_loop(engine_, stop.fd());
    watcher.join();
    return cause;
  }

  bool is_busy() try {
    return server_.is_in_use() || readers_.read([](Database& db) {
      return store::count_runs_in_flight(db) > 0 || store::anyone_waits(db) ||
             anything_scheduled(db);
    });
  } catch (const StorageError&) {
    return true;
  }

  const Home& home_;
  const Config& config_;
  Lifetime lifetime_;
  Fd socket_;
  std::vector<TcpSocket> ports_;
  SystemClock clock_;
  Executors executors_;
  Engine engine_;
  Readers readers_;
  EngineActivity activity_{lifetime_};
  RunTallies tallies_;
  Summarizer summarizer_{engine_, readers_};
  Triggers triggers_{home_, !ports_.empty(), clock_};
  Tokens tokens_{readers_};
  HttpServer server_{[this] { lifetime_.touch(); }};
  Services services_{engine_, readers_, *executors_.logs, executors_.hosts,
                     home_,   config_,  server_};
  Router router_;
};

void serve_home(int argc, char** argv, Launcher launcher) {
  std::optional<Config> config = read_config(argc, argv);
  if (!config) return;
  const Home home = Home::locate();
  home.create();
  HomeLock lock(home);
  if (const std::optional<pid_t> other = lock.claim_for_daemon()) {
    if (config->on_demand) return report_ready();
    throw unavailable(
        fmt::format("A daemon is already running (pid {}) for {}. 'flowctl daemon stop' stops it, "
                    "and leaves steps running",
                    *other, home.path()));
  }
  open_log(home.log());
  if (unpack_backup(home)) {
    log_event("backup_restored", Json::object());
    config = read_config(argc, argv);  // The backup may have brought a flowd.toml.
  }
  Daemon(home, config.value(), lock, std::move(launcher)).run();
}

}  // namespace
}  // namespace flow

int main(int argc, char** argv) {
  constexpr int kExitUsage = 2;
  constexpr int kExitUnavailable = 69;
  try {
    flow::Launcher launcher = flow::start_launcher(argc, argv);
    const std::span arguments(argv, static_cast<std::size_t>(argc));
    if (flow::is_asked_to_test(arguments)) return flow::run_tests(arguments, std::move(launcher));
    flow::prepare_process();
    flow::serve_home(argc, argv, std::move(launcher));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "flowd: %s\n", error.what());
    const auto* refusal = dynamic_cast<const flow::Error*>(&error);
    return refusal != nullptr && refusal->kind() == flow::ErrorKind::kInvalid ? kExitUsage
                                                                              : kExitUnavailable;
  }
}

#pragma once

#include <optional>
#include <string>

#include "cli/client/client.hpp"
#include "shared/supervisor/attempt.hpp"
#include "shared/supervisor/lease_watch.hpp"
#include "shared/supervisor/spool.hpp"

namespace flow {

struct AttemptContents;

/// Kills all that still runs of an attempt whose lease nobody renews, and waits until it has gone.
void kill_unleased(const AttemptId& attempt, const AttemptContents& contents);

/// One attempt on a runner. It does for the attempt's supervisor what a daemon would, and for the
/// server what the attempt's file would: it shows that the attempt lives, and how it ended.
class LeasedAttempt {
 public:
  /// `channel` leads to a supervisor that has yet to be given an assignment.
  LeasedAttempt(Client& server, std::string holder, SharedLease& lease, Spool spool,
                AttemptSpec spec, Fd channel);

  /// Waits for one thing to happen and deals with it, or returns when `other` is readable.
  void advance(int other);
  /// The run has changed, as by a cancel, so the next renewal is due now.
  void ask_server() { next_call_ = {}; }
  /// Its caller has gone.
  void make_last() { last_ = true; }

  /// Nothing of it runs, and the server has been told so or has stopped listening.
  [[nodiscard]] bool is_over() const { return told_ || (result_ && has_lapsed()); }
  /// Once it is over: how it ended, if the server does not know.
  [[nodiscard]] std::optional<AttemptResult> untold_result() const;

 private:
  [[nodiscard]] bool has_lapsed() const;
  [[nodiscard]] bool has_log_to_send() const;
  /// Nothing where that failed, and the next call is then put off.
  std::optional<RawJson> call(const char* verb, Json body);
  void call_server();
  void renew();
  void send_log();
  void send_result();
  void start(std::int64_t fence);
  void hear_supervisor();
  void sweep();
  void conclude(AttemptResult result);

  Client& server_;
  std::string holder_;
  SharedLease& lease_;
  Spool spool_;
  AttemptSpec spec_;
  Fd channel_;
  Fd file_;  ///< Set once the supervisor has its assignment.

  // Uptimes.
  Duration renewed_;
  Duration next_call_{};
  Duration rest_until_{};

  std::uint64_t log_size_ = 0;
  std::uint64_t log_sent_ = 0;
  std::optional<AttemptResult> result_;
  std::string trouble_;  ///< Why the last call failed.
  bool revoked_ = false;
  bool last_ = false;
  bool told_ = false;
};

}  // namespace flow

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "shared/os/file.hpp"
#include "shared/supervisor/attempt.hpp"

// The socket between a daemon and a supervisor, or a host that supplies them.
namespace flow {

/// How an attempt is to be stopped. A daemon that did not start the supervisor sends a signal.
enum class Order : std::uint8_t { kCancel, kKill, kRelease };

int signal_for(Order order);
Ending ending_for(Order order);

enum class MessageKind : std::uint8_t {
  kNothing,  ///< No message waits.
  kClosed,
  kAssignment,  ///< With the attempt's file.
  kOrder,
  kOutput,
  kReport,
  kAlive,     ///< A new supervisor's first word.
  kShortage,  ///< No process was to be had, so the attempt has not begun.
  kStarted,   ///< Sent only after a large stdin, which the daemon then need not keep.
  // On a host's link.
  kWanted,
  kOffer,
};

struct Message {
  MessageKind kind = MessageKind::kNothing;
  std::string body;
  Fd file;
  Fd long_body;  ///< In place of `body`, until `read_long_body`.

  /// Throws std::system_error.
  void read_long_body();
};

/// Both ends of a new channel. Throws std::system_error.
std::pair<Fd, Fd> make_channel();

/// Whether the daemon must do without more channels. The last eighth of its descriptors is kept for
/// the rest of it, which must still hear a `cancel`. The kernel gives the lowest number that is
/// free, so a high one shows that few are left.
bool is_reserved(const Fd& newest);

/// Never waits, whatever the size. On failure gives false, and errno says why.
bool send_message(int channel, MessageKind kind, std::string_view body = {}, int file = -1);
/// With a body that is in a `memory_file` already.
bool send_long_message(int channel, MessageKind kind, const Fd& body, int file = -1);
bool send_order(int channel, Order order);

/// `flags` are those of recvmsg.
Message receive_message(int channel, int flags);

/// A supervisor's last word on an attempt. It also goes by message so that a full disk cannot
/// keep it from the daemon.
struct Report {
  AttemptResult result;
  std::string supervisor;  ///< SupervisorRecord::text
  bool reusable = false;   ///< The supervisor awaits another assignment.

  [[nodiscard]] std::string encode() const;
  static std::optional<Report> decode(std::string_view bytes);
};

/// An unnamed file in memory, open at its start. Throws std::system_error.
Fd memory_file(std::string_view bytes);

}  // namespace flow

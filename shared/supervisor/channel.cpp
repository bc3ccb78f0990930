#include "shared/supervisor/channel.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <sys/resource.h>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <limits>
#include <span>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/os/unix_socket.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

/// Well within a socket's buffer. A longer body travels as a file in memory.
constexpr std::size_t kLongestPacketBody = std::size_t{48} << 10;
constexpr std::size_t kPacketHeadBytes = 2;

}  // namespace

int signal_for(Order order) { return SIGRTMIN + static_cast<int>(order); }

Ending ending_for(Order order) {
  return order == Order::kRelease ? Ending::kSandboxExpired : Ending::kCancelled;
}

std::pair<Fd, Fd> make_channel() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("socketpair");
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

bool is_reserved(const Fd& newest) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  return static_cast<rlim_t>(newest.get()) >= files.rlim_cur - files.rlim_cur / 8;
}

Fd memory_file(std::string_view bytes) {
  Fd file(::memfd_create("flow", MFD_CLOEXEC));
  if (!file) throw_errno("memfd_create");
  write_all(file.get(), bytes);
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

bool send_message(int channel, MessageKind kind, std::string_view body, int file) {
  if (body.size() <= kLongestPacketBody) {
    return send_packet(channel, std::string{static_cast<char>(kind), 0}.append(body),
                       {&file, file >= 0 ? 1U : 0U});
  }
  try {
    return send_long_message(channel, kind, memory_file(body), file);
  } catch (const std::system_error& error) {
    errno = error.code().value();
    return false;
  }
}

bool send_long_message(int channel, MessageKind kind, const Fd& body, int file) {
  const std::array fds{file, body.get()};
  return send_packet(channel, std::string{static_cast<char>(kind), 1},
                     std::span(fds).subspan(file >= 0 ? 0 : 1));
}

bool send_order(int channel, Order order) {
  return send_message(channel, MessageKind::kOrder, std::string(1, static_cast<char>(order)));
}

Message receive_message(int channel, int flags) {
  std::array<char, kPacketHeadBytes + kLongestPacketBody> buffer;
  Packet packet = receive_packet(channel, buffer, flags);
  if (packet.bytes.size() < kPacketHeadBytes) {
    return {.kind = packet.closed ? MessageKind::kClosed : MessageKind::kNothing};
  }
  Message message{.kind = static_cast<MessageKind>(buffer[0]),
                  .body = std::string(packet.bytes.substr(kPacketHeadBytes))};
  if (buffer[1] != 0 && !packet.fds.empty()) {
    message.long_body = std::move(packet.fds.back());
    packet.fds.pop_back();
  }
  if (!packet.fds.empty()) message.file = std::move(packet.fds.front());
  ::explicit_bzero(buffer.data(), packet.bytes.size());
  return message;
}

void Message::read_long_body() {
  if (long_body) body = read_all(long_body.get(), std::numeric_limits<std::size_t>::max());
  long_body.reset();
}

std::string Report::encode() const {
  WireWriter out;
  out.text(encode_result(result)).text(supervisor).number(reusable ? 1 : 0);
  return out.number(result.inline_log ? 1 : 0).text(result.inline_log.value_or("")).take();
}

std::optional<Report> Report::decode(std::string_view bytes) {
  WireReader in(bytes);
  std::optional<AttemptResult> result = decode_result(in.text());
  if (!result) return std::nullopt;
  Report report{std::move(*result), std::string(in.text()), in.number() != 0};
  if (in.number() != 0) report.result.inline_log = in.text();
  return report;
}

}  // namespace flow

#include "cli/attach/own_command.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "cli/attach/host.hpp"
#include "cli/client/interrupts.hpp"
#include "shared/base/error.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/pass_through.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

/// Passes a pipe's bytes on at their reader's pace, and keeps a copy. If the reader leaves, it
/// reads on for as long as the copy may yet be whole.
class OutputCopy {
 public:
  OutputCopy(Fd source, int destination, std::size_t most)
      : source_(std::move(source)), onward_(destination), most_(most) {
    ::fcntl(source_.get(), F_SETFL, O_NONBLOCK);
  }

  [[nodiscard]] bool is_held_up() const { return onward_.awaited() >= 0; }
  [[nodiscard]] pollfd awaited() const {
    return is_held_up() ? pollfd{onward_.awaited(), POLLOUT} : pollfd{source_.get(), POLLIN};
  }

  void advance() { is_held_up() ? onward_.resume() : read(kBlockBytes); }

  /// No more than is there now, as a process that the command left may write for ever.
  void take_rest() {
    read(static_cast<std::size_t>(std::max(::fcntl(source_.get(), F_GETPIPE_SZ), 0)));
    source_.reset();
  }

  OwnCommandEnd finish(AttemptResult result) {
    return {std::move(result), std::move(copy_), onward_.error()};
  }

 private:
  static constexpr std::size_t kBlockBytes = std::size_t{64} << 10;

  void read(std::size_t most) {
    block_.resize(most);
    const ssize_t count = ::read(source_.get(), block_.data(), most);
    if (count == 0) source_.reset();
    if (count <= 0) return;
    const std::string_view bytes(block_.data(), static_cast<std::size_t>(count));
    if (onward_.error() == 0) onward_.write(bytes);
    if (copy_ && copy_->append(bytes).size() > most_) copy_.reset();
    if (!copy_ && onward_.error() != 0) source_.reset();
  }

  Fd source_;
  PassThrough onward_;
  std::size_t most_;
  std::string block_;
  std::optional<std::string> copy_ = "";
};

AttemptSpec spec_of_own_command(const OwnCommand& command, const Caller& caller) {
  return {.arguments = command.arguments,
          .environment = command.more_environment,
          .directory = caller.directory,
          .umask = caller.umask,
          .open_files = caller.open_files,
          .kill_grace = Flow().kill_grace,
          .keep_processes = true};
}

AttemptResult await_own_report(Host& host, const Fd& channel, OutputCopy& copy) {
  const Interrupts interrupts;
  while (true) {
    std::array<pollfd, 3> polled{
        {{interrupts.fd(), POLLIN}, copy.awaited(), {channel.get(), POLLIN}}};
    ::poll(polled.data(), polled.size(), -1);
    interrupts.acknowledge();
    for (const int signal : Interrupts::take_signals()) host.relay(signal);
    if (polled[1].revents != 0) copy.advance();
    if (polled[2].revents == 0) continue;
    Message message = receive_message(channel.get(), 0);
    if (message.kind == MessageKind::kClosed) {
      return {.ending = Ending::kLost, .detail = "The command's supervisor was killed"};
    }
    message.read_long_body();
    if (message.kind == MessageKind::kReport) return Report::decode(message.body).value().result;
  }
}

}  // namespace

OwnCommandEnd run_own_command(const OwnCommand& command, const Fd& lock) {
  const Caller caller = Caller::current();
  PipeEnds pipe = make_pipe_ends();
  OutputCopy copy(std::move(pipe.read_end), command.output, command.most_kept_bytes);
  Host host({.transparent = true,
             .outside_run = true,
             .stdio = {STDIN_FILENO, pipe.write_end.get(), STDERR_FILENO},
             .stores = {true, false},
             .shares_group = true,
             .directory = caller.directory});
  Interrupts::stand_in_for_command(host.hosting().signals);
  const Fd channel = host.supervisor_for_own_use();
  pipe.write_end.reset();
  if (!send_message(channel.get(), MessageKind::kAssignment,
                    encode_assignment("", spec_of_own_command(command, caller)), lock.get())) {
    throw_errno("Cannot reach the command's supervisor");
  }
  AttemptResult result = await_own_report(host, channel, copy);
  copy.take_rest();
  for (pollfd room = copy.awaited(); copy.is_held_up() && Interrupts::count() == 0;
       copy.advance()) {
    ::poll(&room, 1, -1);
  }
  return copy.finish(std::move(result));
}

}  // namespace flow

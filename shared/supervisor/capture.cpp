#include "shared/supervisor/capture.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace flow {
namespace {

constexpr std::size_t kPipeReadBytes = std::size_t{256} << 10;
/// A read this large shows a writer that outruns the usual pipe. Only such a pipe is widened, as a
/// user's pipes share a budget.
constexpr std::size_t kHeavyReadBytes = std::size_t{32} << 10;

}  // namespace

Fd Capture::open(OutputStream stream) {
  PipeEnds ends = make_pipe_ends();
  pipe_of(stream).source = std::move(ends.read_end);
  return std::move(ends.write_end);
}

bool Capture::pump(OutputStream stream, short events) {
  if (events == 0) return false;
  if ((events & POLLIN) != 0 && transfer(stream, kPipeReadBytes) > 0) return logging_;
  pipe_of(stream).source.reset();
  return false;
}

void Capture::end_log() {
  for (const OutputStream stream : {OutputStream::kStdout, OutputStream::kStderr}) {
    Pipe& pipe = pipe_of(stream);
    // No more than is there now: a background process may write for ever.
    int waiting = 0;
    if (pipe.source) ::ioctl(pipe.source.get(), FIONREAD, &waiting);
    for (auto left = static_cast<std::size_t>(waiting); left > 0;) {
      const std::size_t count = transfer(stream, std::min(left, kPipeReadBytes));
      left = count == 0 ? 0 : left - count;
    }
    if (!pipe.masker || !logging_) continue;
    masked_.clear();
    pipe.masker->finish(masked_);
    store(stream, masked_);
  }
  logging_ = false;
}

std::size_t Capture::transfer(OutputStream stream, std::size_t most) {
  static std::array<char, kPipeReadBytes> buffer;  // Costs memory only as far as it is used.
  Pipe& pipe = pipe_of(stream);
  const ssize_t count = ::read(pipe.source.get(), buffer.data(), most);
  if (count <= 0) return 0;
  const auto size = static_cast<std::size_t>(count);
  if (size >= kHeavyReadBytes && !std::exchange(pipe.widened, true)) {
    widen_pipe(pipe.source.get());
  }
  if (logging_) accept(stream, {buffer.data(), size});
  return size;
}

void Capture::accept(OutputStream stream, std::string_view bytes) {
  wrote_stderr_ = wrote_stderr_ || stream == OutputStream::kStderr;
  const auto room = static_cast<std::size_t>(spec_.max_log_bytes - accepted_bytes_);
  const bool overflows = spec_.max_log_bytes > 0 && bytes.size() > room;
  if (overflows) bytes = bytes.substr(0, room);
  accepted_bytes_ += static_cast<std::int64_t>(bytes.size());
  if (!spec_.secrets.empty()) {
    if (!fresh_masker_) fresh_masker_.emplace(spec_.secrets);
    std::optional<Masker>& masker = pipe_of(stream).masker;
    if (!masker) masker.emplace(*fresh_masker_);
    masked_.clear();
    masker->feed(bytes, masked_);
    bytes = masked_;
  }
  store(stream, bytes);
  if (overflows && logging_) {
    failure_ = {.ending = Ending::kLogLimit};
    logging_ = false;
  }
}

void Capture::store(OutputStream stream, std::string_view masked) {
  if (masked.empty()) return;
  try {
    writer_.append(stream, masked);
  } catch (const std::system_error& error) {
    failure_ = {.ending = Ending::kLogFailed,
                .detail = "Cannot store the command's output: " + error.code().message()};
    logging_ = false;
  }
}

}  // namespace flow

#include "shared/supervisor/capture.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace flow {
namespace {

/// One read empties a pipe of the usual size.
constexpr std::size_t kPipeReadBytes = std::size_t{256} << 10;
/// A terminal cannot say how much it holds.
constexpr int kMostBytesInTerminal = 128 << 10;
constexpr std::array<std::size_t, 2> kBothStreams{0, 1};

bool runs_on_github(const AttemptSpec& spec) {
  return std::ranges::count(spec.environment, "GITHUB_ACTIONS=true") != 0;
}

}  // namespace

Fd Capture::open(OutputStream stream) {
  PipeEnds ends = make_pipe_ends();
  pipes_[static_cast<std::size_t>(stream)].source = std::move(ends.read_end);
  return std::move(ends.write_end);
}

void Capture::read_terminal(OutputStream stream, Fd master) {
  Pipe& pipe = pipes_[static_cast<std::size_t>(stream)];
  pipe.source = std::move(master);
  pipe.is_terminal = true;
}

void Capture::pass_on(OutputStream stream, int destination) {
  pipes_[static_cast<std::size_t>(stream)].onward.emplace(destination);
}

pollfd Capture::awaited(OutputStream stream) const {
  const Pipe& pipe = pipes_[static_cast<std::size_t>(stream)];
  if (pipe.is_held_up()) return {pipe.onward->awaited(), POLLOUT};
  return {pipe.source.get(), POLLIN};
}

void Capture::check_reader(Pipe& pipe) {
  const int error = pipe.onward->error();
  if (error == 0) return;
  if (error == EPIPE || error == ECONNRESET) return pipe.source.reset();
  failure_ = {
      .ending = Ending::kLogFailed,
      .detail = "Cannot pass the command's output on: " + std::generic_category().message(error)};
}

bool Capture::pump(std::array<bool, 2> ready) {
  const bool grows = has_unstored() && storing_;
  Round round;
  for (const std::size_t stream : kBothStreams) {
    if (!ready[stream]) continue;
    if (Pipe& pipe = pipes_[stream]; pipe.is_held_up()) {
      pipe.onward->resume();
      check_reader(pipe);
    } else {
      read_pipe(stream, kPipeReadBytes, round);
    }
  }
  advance(std::move(round));
  return grows;
}

void Capture::end_log() {
  // No more than is there now: a background process may write for ever.
  std::array<int, 2> left{};
  for (const std::size_t stream : kBothStreams) {
    const Pipe& pipe = pipes_[stream];
    if (pipe.source && pipe.is_terminal) left[stream] = kMostBytesInTerminal;
    if (pipe.source && !pipe.is_terminal) ::ioctl(pipe.source.get(), FIONREAD, &left[stream]);
  }
  do {
    Round round;
    for (const std::size_t stream : kBothStreams) {
      const auto most = std::min(static_cast<std::size_t>(left[stream]), kPipeReadBytes);
      const std::size_t count = most == 0 ? 0 : read_pipe(stream, most, round);
      left[stream] = count == 0 ? 0 : left[stream] - static_cast<int>(count);
      if (left[stream] == 0 && accepting_) pipes_[stream].finder.finish(round[stream]);
    }
    advance(std::move(round));
  } while (left[0] + left[1] > 0);
  advance({});
  // What is held back of output that was cut short may be the start of a secret.
  if (!failure_ && !maskers_.empty()) {
    for (const std::size_t stream : kBothStreams) flush_masker(stream);
  }
  accepting_ = false;
}

std::size_t Capture::read_pipe(std::size_t stream, std::size_t most, Round& round) {
  // Two for each stream, as the last round's pieces point into one. They cost memory only as far
  // as they are used.
  static std::array<std::array<char, kPipeReadBytes>, 4> buffers;
  Pipe& pipe = pipes_[stream];
  pipe.uses_second_buffer = !pipe.uses_second_buffer;
  char* const buffer = buffers[2 * stream + (pipe.uses_second_buffer ? 1 : 0)].data();
  const ssize_t count = ::read(pipe.source.get(), buffer, most);
  if (count <= 0) {
    if (count == 0 || errno != EAGAIN) pipe.source.reset();
    return 0;
  }
  const auto size = static_cast<std::size_t>(count);
  if (pipe.onward) {
    pipe.onward->write({buffer, size});
    check_reader(pipe);
  }
  if (!accepting_) return size;
  wrote_stderr_ = wrote_stderr_ || static_cast<OutputStream>(stream) == OutputStream::kStderr;
  const std::size_t room = spec_.max_log_bytes > 0
                               ? static_cast<std::size_t>(spec_.max_log_bytes) - accepted_bytes_
                               : size;
  accepted_bytes_ += std::min(size, room);
  pipe.finder.feed({buffer, std::min(size, room)}, round[stream]);
  if (size > room) {
    failure_ = {.ending = Ending::kLogLimit};
    accepting_ = false;
  }
  return size;
}

void Capture::advance(Round round) {
  learn_masks(round);
  const Round earlier = std::exchange(unstored_, std::move(round));
  for (const std::size_t stream : kBothStreams) {
    for (const OutputPiece& piece : earlier[stream]) store_piece(stream, piece);
  }
}

void Capture::learn_masks(const Round& round) {
  const auto known = std::ssize(masks_);
  for (const std::vector<OutputPiece>& pieces : round) {
    for (const OutputPiece& piece : pieces) {
      if (piece.mask_line.empty() || note_masks(piece.mask_line)) continue;
      return give_up(
          "The command asked `::add-mask::` for more than 1,000 values or 64 KiB. Mask only what "
          "it may print");
    }
  }
  if (std::ssize(masks_) == known) return;
  const std::vector<std::string> fresh(masks_.begin() + known, masks_.end());
  for (const std::size_t stream : kBothStreams) masker(stream).add(fresh);
}

bool Capture::note_masks(std::string_view mask_line) {
  for (std::string& value : values_to_mask(mask_line)) {
    if (std::ranges::count(masks_, value) != 0) continue;
    mask_bytes_ += value.size();
    if (masks_.size() == kMaxMasks || mask_bytes_ > kMaxMaskBytes) return false;
    masks_.push_back(std::move(value));
  }
  return mask_line.size() <= kLongestMaskLine;
}

Masker& Capture::masker(std::size_t stream) {
  if (maskers_.empty()) maskers_.assign(kBothStreams.size(), Masker(spec_.secrets));
  return maskers_[stream];
}

void Capture::store_piece(std::size_t stream, const OutputPiece& piece) {
  if (!piece.mask_line.empty()) {
    flush_masker(stream);
    const auto sealed = runs_on_github(spec_)
                            ? MaskLineKeys::seal(spec_.mask_line_key, piece.mask_line)
                            : std::nullopt;
    append(stream, sealed ? *sealed : kHiddenMaskLine, sealed.has_value());
  } else if (spec_.secrets.empty() && masks_.empty()) {
    append(stream, piece.text);
  } else {
    masked_.clear();
    masker(stream).feed(piece.text, masked_);
    append(stream, masked_);
  }
}

void Capture::flush_masker(std::size_t stream) {
  masked_.clear();
  masker(stream).finish(masked_);
  append(stream, masked_);
}

void Capture::append(std::size_t stream, std::string_view bytes, bool is_mask_line) {
  if (bytes.empty() || !storing_) return;
  try {
    writer_.append(static_cast<OutputStream>(stream), bytes, wall_now(), is_mask_line);
  } catch (const std::system_error& error) {
    give_up("Cannot store the command's output: " + error.code().message());
  }
}

void Capture::give_up(std::string reason) {
  const bool log_is_only_copy = !pipes_[0].onward && !pipes_[1].onward;
  if (log_is_only_copy) failure_ = {.ending = Ending::kLogFailed, .detail = std::move(reason)};
  accepting_ = false;
  storing_ = false;
}

}  // namespace flow

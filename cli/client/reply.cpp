#include "cli/client/reply.hpp"

#include <fmt/format.h>

#include <utility>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {
namespace {

/// The rest of the line after `label`; empty where there is none.
std::string_view head_text_after(std::string_view head, std::string_view label) {
  const std::size_t at = head.find(label);
  if (at == std::string_view::npos) return {};
  head.remove_prefix(at + label.size());
  return head.substr(0, head.find('\r'));
}

/// Only flowd's own socket is read this way, so the spelling of each name is known.
ReplyHead parse_reply_head(std::string_view head) {
  return {.status = parse_all_as<int>(head_text_after(head, " ").substr(0, 3)).value_or(0),
          .content_type = std::string(head_text_after(head, "\r\nContent-Type: ")),
          .length = parse_all_as<std::size_t>(head_text_after(head, "\r\nContent-Length: "))};
}

/// A proxy's page, or another server altogether.
ReplyError foreign_reply(int status) {
  const bool is_limit = status == 413 || status == 429;
  return ReplyError(
      {is_limit ? error_kind_for(status) : ErrorKind::kUnavailable, "bad_reply",
       fmt::format("The reply (HTTP {}) is not flowd's: check --server and any proxy", status)});
}

ReplyError error_in_reply(int status, const Json& body) {
  return ReplyError(Error::from_json(error_kind_for(status), body));
}

/// Nothing for an event that only a later flowd sends.
template <std::size_t kIndex = 0>
std::optional<ProgressEvent> read_progress(const std::string& name, const RawJson& line) {
  if constexpr (kIndex == std::variant_size_v<ProgressEvent>) {
    return std::nullopt;
  } else {
    using Event = std::variant_alternative_t<kIndex, ProgressEvent>;
    if (name == Event{}.event) return line.as<Event>();
    return read_progress<kIndex + 1>(name, line);
  }
}

}  // namespace

std::optional<RawJson> StreamDecoder::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    if (output_left_ > 0) {
      const std::string_view output = bytes.substr(0, output_left_);
      bytes.remove_prefix(output.size());
      take_output(output);
      continue;
    }
    const std::size_t end = bytes.find('\n');
    line_ += bytes.substr(0, end);
    if (end == std::string_view::npos) break;
    bytes.remove_prefix(end + 1);
    if (auto last = take_event({std::exchange(line_, {})})) return last;
  }
  return std::nullopt;
}

std::optional<RawJson> StreamDecoder::take_event(const RawJson& line) {
  if (!JsonReader::is_whole_object(line.json)) throw foreign_reply(200);
  const std::string name = line.as<EventName>().event;
  if (name.empty()) throw foreign_reply(200);
  if (name == EndEvent<RawJson>{}.event) return line.as<EndEvent<RawJson>>().run;
  if (name == ErrorEvent{}.event) throw error_in_reply(line.as<ErrorEvent>().status, line.parse());
  if (name == OutputEvent{}.event) {
    const auto output = line.as<OutputEvent>();
    attempt_ = output.attempt;
    is_stderr_ = output.stream == "stderr";
    output_left_ = output.bytes;
    listener_.on_output_time(output.time);
  } else if (const auto event = read_progress(name, line)) {
    if (std::holds_alternative<WaitingEvent>(*event)) was_refused_ = true;
    if (const auto* news = std::get_if<RunEvent>(&*event)) take_run(news->run);
    listener_.on_event(*event);
  }
  return std::nullopt;
}

void StreamDecoder::take_run(const RunView& run) {
  if (run_id_.empty()) run_id_ = run.id;
  if (run.finished_at && run.id == run_id_) final_status_ = run.status;
}

void StreamDecoder::take_output(std::string_view bytes) {
  output_left_ -= bytes.size();
  Progress& progress = progress_[attempt_];
  progress.received += bytes.size();
  if (progress.received <= progress.delivered) return;
  const std::size_t fresh = progress.received - progress.delivered;
  progress.delivered = progress.received;
  listener_.on_output(attempt_, is_stderr_, bytes.substr(bytes.size() - fresh));
}

void StreamDecoder::start_over() {
  line_.clear();
  output_left_ = 0;
  for (auto& [attempt, progress] : progress_) progress.received = 0;
}

std::optional<RawJson> ReplyDecoder::feed(std::string_view bytes) {
  if (has_begun()) return feed_body(bytes);
  constexpr std::string_view kHeadEnd = "\r\n\r\n";
  text_ += bytes;
  const std::size_t end = text_.find(kHeadEnd);
  if (end == std::string::npos) return std::nullopt;
  const std::string received = std::exchange(text_, {});
  begin(parse_reply_head(std::string_view(received).substr(0, end)));
  if (!has_begun()) throw foreign_reply(0);
  return feed_body(std::string_view(received).substr(end + kHeadEnd.size()));
}

bool ReplyDecoder::is_stream() const {
  return stream_ != nullptr && head_.content_type.starts_with("application/x-ndjson");
}

std::optional<RawJson> ReplyDecoder::feed_body(std::string_view bytes) {
  if (is_stream()) return stream_->feed(bytes);
  // Room that is not used costs nothing, while each move to more copies all that has come.
  if (const std::size_t size = text_.size() + bytes.size(); size > text_.capacity())
    text_.reserve(8 * size);
  text_ += bytes;
  if (!head_.length || text_.size() < *head_.length) return std::nullopt;
  return result(JsonReader::is_whole_object(text_));
}

std::optional<RawJson> ReplyDecoder::finish() {
  if (!has_begun() || is_stream() || head_.length) return std::nullopt;
  // Each reply is an object, so no part of one parses. A proxy's framing would prove nothing.
  const bool is_json = JsonReader::is_whole_object(text_);
  if (!is_json && head_.content_type.starts_with("application/json")) return std::nullopt;
  return result(is_json);
}

RawJson ReplyDecoder::result(bool is_json) {
  if (status() / 100 == 2 && stream_ == nullptr && is_json) {
    text_.erase(text_.rfind('}') + 1);
    return {std::move(text_)};
  }
  const Json body = Json::parse(text_, nullptr, false);
  if (member(body, "error").is_object()) throw error_in_reply(status(), body);
  throw foreign_reply(status());
}

}  // namespace flow

#include "cli/client/reply.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "shared/base/error.hpp"
#include "shared/protocol/http_status.hpp"

namespace flow {
namespace {

template <typename Number>
std::optional<Number> reply_number_after(std::string_view head, std::string_view label) {
  const std::size_t at = head.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  Number number = 0;
  std::from_chars(head.data() + at + label.size(), head.data() + head.size(), number);
  return number;
}

/// A proxy's page, or another server altogether.
Error foreign_reply(int status) {
  const bool is_limit = status == 413 || status == 429;
  return {is_limit ? error_kind_for(status) : ErrorKind::kUnavailable, "bad_reply",
          fmt::format("The reply (HTTP {}) is not flowd's: check --server and any proxy", status)};
}

}  // namespace

std::optional<Json> StreamDecoder::feed(std::string_view bytes) {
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
    Json event = Json::parse(line_, nullptr, false);
    line_.clear();
    if (std::optional<Json> last = take_event(std::move(event))) return last;
  }
  return std::nullopt;
}

std::optional<Json> StreamDecoder::take_event(Json event) {
  if (!event.contains("event")) throw foreign_reply(200);
  const auto& kind = event.at("event").get_ref<const std::string&>();
  if (kind == "end") return std::optional<Json>(std::in_place, std::move(event));
  if (kind == "error") throw Error::from_json(error_kind_for(event.at("status").get<int>()), event);
  if (kind == "output") {
    attempt_ = event.at("attempt").get<std::int64_t>();
    is_stderr_ = event.at("stream").get_ref<const std::string&>() == "stderr";
    output_left_ = event.at("bytes").get<std::size_t>();
    return std::nullopt;
  }
  if (kind == "run" && run_id_.empty()) run_id_ = event.at("run").at("id").get<std::string>();
  listener_.on_event(event);
  return std::nullopt;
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

std::optional<Json> ReplyDecoder::feed(std::string_view bytes) {
  if (has_begun()) return feed_body(bytes);
  constexpr std::string_view kHeadEnd = "\r\n\r\n";
  text_ += bytes;
  const std::size_t end = text_.find(kHeadEnd);
  if (end == std::string::npos) return std::nullopt;
  const std::string received = std::exchange(text_, {});
  read_head(std::string_view(received).substr(0, end));
  return feed_body(std::string_view(received).substr(end + kHeadEnd.size()));
}

void ReplyDecoder::read_head(std::string_view head) {
  status_ = reply_number_after<int>(head, " ").value_or(0);
  if (status_ == 0) throw foreign_reply(status_);
  length_ = reply_number_after<std::size_t>(head, "\r\nContent-Length: ");
}

std::optional<Json> ReplyDecoder::feed_body(std::string_view bytes) {
  if (!length_ && stream_ == nullptr) throw foreign_reply(status_);
  if (!length_) return stream_->feed(bytes);
  text_ += bytes;
  if (text_.size() < *length_) return std::nullopt;
  return std::optional<Json>(std::in_place, result());
}

Json ReplyDecoder::result() const {
  Json body = Json::parse(text_, nullptr, false);
  if (status_ / 100 == 2 && stream_ == nullptr && !body.is_discarded()) return body;
  if (body.contains("error") && body["error"].is_object())
    throw Error::from_json(error_kind_for(status_), body);
  throw foreign_reply(status_);
}

}  // namespace flow

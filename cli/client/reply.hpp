#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "cli/client/client.hpp"
#include "shared/base/error.hpp"

namespace flow {

/// An Error that a reply holds, unlike one that a listener throws while the reply is read.
class ReplyError : public Error {
 public:
  explicit ReplyError(const Error& error) : Error(error) {}
};

/// Decodes a stream's body, however it is split, and however often it starts over.
class StreamDecoder {
 public:
  explicit StreamDecoder(StreamListener& listener) : listener_(listener) {}

  /// Gives the run of the `end` event, once that has come. Throws the Error of an `error` event.
  std::optional<RawJson> feed(std::string_view bytes);
  /// The next bytes are those of a new connection.
  void start_over();

  /// The run that the stream is about; empty until it has been admitted.
  [[nodiscard]] const std::string& run_id() const { return run_id_; }
  /// That run's status, once it has ended.
  [[nodiscard]] std::optional<Status> final_status() const { return final_status_; }
  [[nodiscard]] bool waits_for_slot() const { return was_refused_ && run_id_.empty(); }

 private:
  struct Progress {
    std::uint64_t received = 0;  ///< On this connection.
    std::uint64_t delivered = 0;
  };

  std::optional<RawJson> take_event(const RawJson& line);
  void take_run(const RunView& run);
  void take_output(std::string_view bytes);

  StreamListener& listener_;
  std::string run_id_;
  std::optional<Status> final_status_;
  bool was_refused_ = false;
  std::string line_;
  std::map<std::int64_t, Progress> progress_;
  // The `output` event whose bytes are coming.
  std::int64_t attempt_ = 0;
  bool is_stderr_ = false;
  std::size_t output_left_ = 0;
};

struct ReplyHead {
  int status = 0;
  std::string content_type;
  std::optional<std::size_t> length;  ///< Without one, the body ends with the connection.
};

/// Decodes one reply, however it is split.
class ReplyDecoder {
 public:
  /// `stream` gets the body of a reply that is a series of events.
  explicit ReplyDecoder(StreamDecoder* stream = nullptr) : stream_(stream) {}

  /// For a head that a library has read. Otherwise `feed` starts with one of HTTP/1.0.
  void begin(ReplyHead head) { head_ = std::move(head); }
  /// Gives the result once it is whole. Throws the Error that the reply holds.
  std::optional<RawJson> feed(std::string_view bytes);
  /// The same, at the connection's end. It gives nothing where the reply was cut short.
  [[nodiscard]] std::optional<RawJson> finish();

  /// Zero until the head has come.
  [[nodiscard]] int status() const { return head_.status; }
  [[nodiscard]] bool has_begun() const { return status() != 0; }
  [[nodiscard]] bool is_stream() const;

 private:
  std::optional<RawJson> feed_body(std::string_view bytes);
  [[nodiscard]] RawJson result(bool is_json);

  StreamDecoder* stream_;
  ReplyHead head_;
  std::string text_;  ///< The head until it is whole, then the body.
};

}  // namespace flow

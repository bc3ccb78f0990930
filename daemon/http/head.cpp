#include "daemon/http/head.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostHeaders = 100;

/// Valid until the next read. A line may end in a bare LF, and holds no CR.
std::string_view take_head_line(HttpConnection& connection, const HttpBounds& bounds,
                                std::size_t& room) {
  std::size_t end = 0;
  while ((end = connection.unread().find('\n')) >= room) {
    if (connection.unread().size() >= room) {
      throw Error(
          ErrorKind::kHeadersTooLarge, "too_large",
          fmt::format("The address and headers may take at most {} bytes", bounds.head_bytes));
    }
    if (connection.receive()) continue;
    if (!connection.timed_out()) throw invalid("The request ends within its head");
    throw Error(ErrorKind::kTooSlow, "timeout",
                "Send all headers within " + format_duration(bounds.head));
  }
  std::string_view line = connection.unread().substr(0, end);
  connection.consume(end + 1);
  room -= end + 1;
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (std::ranges::any_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
    throw invalid("The request's head holds a control character. This port speaks plain HTTP");
  }
  return line;
}

/// The library would refuse a second '?', and take the value in "a=b=c" for "c".
std::string respelled_request_line(std::string_view line) {
  const std::size_t query = std::min(line.find('?'), line.size() - 1) + 1;
  std::string head(line.substr(0, query));
  bool in_value = false;
  for (const char c : line.substr(query)) {
    if (c == '?' || (c == '=' && in_value)) {
      head += c == '?' ? "%3F" : "%3D";
    } else {
      head += c;
    }
    in_value = c == '=' || (in_value && c != '&');
  }
  return head;
}

void add_header(std::string_view line, Fields& headers) {
  const std::size_t colon = line.find(':');
  std::string name(line.substr(0, colon));
  if (colon == 0 || colon == std::string_view::npos ||
      std::ranges::any_of(name, absl::ascii_isblank)) {
    throw invalid("A header must be 'Name: value'");
  }
  absl::AsciiStrToLower(&name);
  const std::string_view value = trimmed(line.substr(colon + 1));
  if (value.empty() && (name == "content-length" || name == "transfer-encoding")) {
    throw invalid(fmt::format("The header {} has no value", name));
  }
  if (value.empty()) return;
  // Repeats mean a list. A header that takes one value is then invalid, and so never ambiguous.
  const auto earlier = std::ranges::find(headers, name, &Fields::value_type::first);
  if (earlier != headers.end()) {
    earlier->second.append(", ").append(value);
  } else {
    headers.emplace_back(std::move(name), value);
  }
}

std::string lower_case_header(const Request& request, std::string_view name) {
  const auto value = request.header(name);
  return value ? absl::AsciiStrToLower(std::string(*value)) : "";
}

}  // namespace

RequestHead read_head(HttpConnection& connection, const HttpBounds& bounds) {
  connection.allow(bounds.head);
  std::size_t room = bounds.head_bytes;
  RequestHead head{respelled_request_line(take_head_line(connection, bounds, room))};
  for (std::size_t count = 0; count <= kMostHeaders; ++count) {
    const std::string_view line = take_head_line(connection, bounds, room);
    if (line.empty()) return head;
    add_header(line, head.headers);
  }
  throw Error(ErrorKind::kHeadersTooLarge, "too_large",
              fmt::format("Send at most {} headers", kMostHeaders));
}

Framing Framing::of(const Request& request, bool http_1_0) {
  Framing framing{.http_1_0 = http_1_0};
  const auto length = request.header("content-length");
  if (length) {
    const auto number = parse_all_as<std::uint64_t>(*length);
    if (!number) throw invalid("Content-Length must be one number");
    framing.length = *number;
  }
  const std::string transfer = lower_case_header(request, "transfer-encoding");
  framing.chunked = !transfer.empty();
  if (framing.chunked && (length || transfer != "chunked")) {
    throw invalid("Send either Content-Length or 'Transfer-Encoding: chunked'");
  }
  const std::string encoding = lower_case_header(request, "content-encoding");
  framing.gzip = encoding == "gzip" || encoding == "deflate";
  if (!framing.gzip && !encoding.empty() && encoding != "identity") {
    throw Error(ErrorKind::kUnsupported, "unsupported_encoding",
                "Send the body plain, or with gzip");
  }
  if (http_1_0) return framing;
  // The library takes some broken chunks for the body's end, and would read the rest as a request.
  framing.keep_alive =
      !framing.chunked && !lower_case_header(request, "connection").contains("close");
  framing.expects_continue = lower_case_header(request, "expect") == "100-continue";
  return framing;
}

}  // namespace flow

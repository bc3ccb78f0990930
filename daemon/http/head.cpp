#include "daemon/http/head.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "daemon/http/router.hpp"
#include "shared/base/error.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

bool is_http_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return absl::ascii_isgraph(c) && c != '"' && c != ',' && c != '/';
  });
}

std::string_view take_head_line(std::string_view& head) {
  std::string_view line = take_until(head, '\n');
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (std::ranges::any_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
    throw invalid("The request's head holds a control character. This port speaks plain HTTP");
  }
  return line;
}

std::string form_unescape(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return url_unescape(spaced);
}

void parse_request_line(std::string_view line, RequestHead& head) {
  Request& request = head.request;
  request.method = take_until(line, ' ');
  std::string_view target = take_until(line, ' ');
  head.framing.http_1_0 = line == "HTTP/1.0";
  if (!is_http_token(request.method) || !target.starts_with('/') ||
      !(head.framing.http_1_0 || line == "HTTP/1.1")) {
    throw invalid("A request must start with a line such as 'GET /healthz HTTP/1.1'");
  }
  request.path = take_until(target, '?');
  while (!target.empty()) {
    std::string_view value = take_until(target, '&');
    const std::string_view name = take_until(value, '=');
    request.queries.emplace_back(form_unescape(name), form_unescape(value));
  }
}

void parse_header_line(std::string_view line, Fields& headers) {
  const bool has_colon = line.find(':') != std::string_view::npos;
  std::string name(take_until(line, ':'));
  if (!has_colon || !is_http_token(name)) throw invalid("A header must be 'Name: value'");
  absl::AsciiStrToLower(&name);
  // Repeats mean a list. A header that takes one value is then invalid, and so never ambiguous.
  const auto earlier = std::ranges::find(headers, name, &Fields::value_type::first);
  if (earlier != headers.end()) {
    earlier->second.append(name == "cookie" ? "; " : ", ").append(trimmed(line));
  } else {
    headers.emplace_back(std::move(name), trimmed(line));
  }
}

std::string lower_case_header(const Request& request, std::string_view name) {
  return absl::AsciiStrToLower(std::string(request.header(name).value_or("")));
}

void read_body_framing(const Request& request, Framing& framing) {
  const auto length = request.header("content-length");
  if (length) {
    const auto number = parse_all_as<std::uint64_t>(*length);
    if (!number) throw invalid("Content-Length must be one number");
    framing.length = *number;
  }
  framing.chunked = request.header("transfer-encoding").has_value();
  if (framing.chunked && (length || lower_case_header(request, "transfer-encoding") != "chunked")) {
    throw invalid("Send either Content-Length or 'Transfer-Encoding: chunked'");
  }
  const std::string encoding = lower_case_header(request, "content-encoding");
  framing.gzip = encoding == "gzip" || encoding == "deflate";
  if (!framing.gzip && !encoding.empty() && encoding != "identity") {
    throw Error(ErrorKind::kUnsupported, "unsupported_encoding",
                "Send the body plain, or with gzip");
  }
}

}  // namespace

std::size_t head_length(std::string_view bytes) {
  for (std::size_t at = bytes.find('\n'); at != std::string_view::npos;
       at = bytes.find('\n', at + 1)) {
    if (bytes.substr(at).starts_with("\n\r\n")) return at + 3;
    if (bytes.substr(at).starts_with("\n\n")) return at + 2;
  }
  return 0;
}

RequestHead parse_head(std::string_view head) {
  constexpr std::size_t kMostHeaders = 100;
  RequestHead parsed;
  parse_request_line(take_head_line(head), parsed);
  Fields& headers = parsed.request.headers;
  for (auto line = take_head_line(head); !line.empty(); line = take_head_line(head)) {
    parse_header_line(line, headers);
    if (headers.size() > kMostHeaders) {
      throw Error(ErrorKind::kHeadersTooLarge, "too_large",
                  fmt::format("Send at most {} headers", kMostHeaders));
    }
  }
  Framing& framing = parsed.framing;
  read_body_framing(parsed.request, framing);
  const std::string connection = lower_case_header(parsed.request, "connection");
  // The library takes some broken chunks for the body's end, and would read the rest as a request.
  framing.keep_alive =
      !framing.http_1_0 && !framing.chunked && connection.find("close") == std::string::npos;
  framing.expects_continue =
      !framing.http_1_0 && lower_case_header(parsed.request, "expect") == "100-continue";
  return parsed;
}

}  // namespace flow

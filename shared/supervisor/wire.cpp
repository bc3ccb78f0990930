#include "shared/supervisor/wire.hpp"

#include <endian.h>

#include <cstring>

namespace flow {
namespace {

/// A job may wait in a queue while the program is upgraded, so earlier versions are read too.
constexpr std::int64_t kAssignmentVersion = 2;

}  // namespace

WireWriter& WireWriter::number(std::int64_t value) {
  const std::uint64_t little = htole64(static_cast<std::uint64_t>(value));
  bytes_.append(reinterpret_cast<const char*>(&little), sizeof little);
  return *this;
}

WireWriter& WireWriter::text(std::string_view value) {
  number(static_cast<std::int64_t>(value.size()));
  bytes_ += value;
  return *this;
}

WireWriter& WireWriter::list(const std::vector<std::string>& values) {
  number(static_cast<std::int64_t>(values.size()));
  for (const std::string& value : values) text(value);
  return *this;
}

std::string_view WireReader::take(std::uint64_t size) {
  ok_ = ok_ && size <= rest_.size();
  if (!ok_) return {};
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

std::int64_t WireReader::number() {
  std::uint64_t little = 0;
  take(sizeof little).copy(reinterpret_cast<char*>(&little), sizeof little);
  return static_cast<std::int64_t>(le64toh(little));
}

std::string_view WireReader::text() { return take(static_cast<std::uint64_t>(number())); }

std::vector<std::string> WireReader::list() {
  std::vector<std::string> values;
  for (std::int64_t left = number(); left > 0 && ok_; --left) values.emplace_back(text());
  return values;
}

std::string encode_assignment(std::string_view spool, const AttemptSpec& spec) {
  WireWriter out;
  out.number(kAssignmentVersion).text(spool);
  out.text(spec.id.run.text).number(number_of(spec.id.key));
  out.text(spec.sandbox.run.text).number(spec.sandbox.generation);
  out.list(spec.arguments).number(spec.script ? 1 : 0).text(spec.script.value_or(""));
  out.number(spec.script_in_file ? 1 : 0);
  out.list(spec.environment).text(spec.directory).number(spec.umask).number(spec.open_files);
  out.text(spec.stdin_text).list(spec.secrets);
  out.number(spec.timeout.count()).number(spec.sandbox_remaining.count());
  out.number(spec.max_log_bytes).number(spec.kill_grace.count());
  out.number(spec.keep_processes ? 1 : 0).text(spec.mask_line_key);
  for (const bool flag : {spec.alone, spec.interactive, spec.is_condition, spec.is_clean_up})
    out.number(flag ? 1 : 0);
  const SourceCheck& check = spec.source_check;
  out.list(spec.script_arguments).list(check.sources).list(check.generates).text(check.step);
  out.list(check.variables).text(check.key).number(check.force ? 1 : 0);
  return out.take();
}

std::optional<Assignment> decode_assignment(std::string_view bytes) {
  WireReader in(bytes);
  const std::int64_t version = in.number();
  if (version < 1 || version > kAssignmentVersion) return std::nullopt;
  Assignment assignment{.spool = std::string(in.text())};
  AttemptSpec& spec = assignment.spec;
  spec.id = {{std::string(in.text())}, AttemptKey{in.number()}};
  spec.sandbox = {{std::string(in.text())}, in.number()};
  spec.arguments = in.list();
  const bool has_script = in.number() != 0;
  if (const std::string_view script = in.text(); has_script) spec.script = script;
  spec.script_in_file = in.number() != 0;
  spec.environment = in.list();
  spec.directory = in.text();
  spec.umask = static_cast<mode_t>(in.number());
  spec.open_files = in.number();
  spec.stdin_text = in.text();
  if (version == 1) in.text();  // A socket, which no job had.
  spec.secrets = in.list();
  spec.timeout = Duration(in.number());
  spec.sandbox_remaining = Duration(in.number());
  spec.max_log_bytes = in.number();
  spec.kill_grace = Duration(in.number());
  spec.keep_processes = in.number() != 0;
  if (version >= 2) {
    spec.mask_line_key = in.text();
    for (bool* flag : {&spec.alone, &spec.interactive, &spec.is_condition, &spec.is_clean_up})
      *flag = in.number() != 0;
    spec.script_arguments = in.list();
    spec.source_check = {
        in.list(),       in.list(), std::string(in.text()), in.list(), std::string(in.text()),
        in.number() != 0};
  }
  if (!in.ok()) return std::nullopt;
  return assignment;
}

std::string encode_result(const AttemptResult& result) {
  WireWriter out;
  out.number(static_cast<std::int64_t>(result.ending)).number(result.code).text(result.detail);
  out.number(result.finished_at.time_since_epoch().count());
  out.text(result.output).text(result.directive);
  out.number(result.wrote_stderr ? 1 : 0).number(result.left_processes ? 1 : 0);
  out.number(result.used.cpu.count()).number(result.used.memory_bytes);
  out.number(result.left_files ? 1 : 0).list(result.masks).number(result.interrupted ? 1 : 0);
  out.number(result.up_to_date_since.value_or(WallTime{}).time_since_epoch().count());
  return out.text(result.why_it_ran).number(result.output_is_json ? 1 : 0).take();
}

std::optional<AttemptResult> decode_result(std::string_view bytes) {
  WireReader in(bytes);
  const std::int64_t ending = in.number();
  if (ending < 0 || ending > static_cast<std::int64_t>(Ending::kLost)) return std::nullopt;
  AttemptResult result{.ending = static_cast<Ending>(ending),
                       .code = static_cast<int>(in.number()),
                       .detail = std::string(in.text()),
                       .finished_at = WallTime(Duration(in.number())),
                       .output = std::string(in.text()),
                       .directive = std::string(in.text()),
                       .wrote_stderr = in.number() != 0,
                       .left_processes = in.number() != 0};
  if (!in.rest().empty()) {  // Version 1 ends here.
    result.used = {Duration(in.number()), in.number()};
    result.left_files = in.number() != 0;
    result.masks = in.list();
    result.interrupted = in.number() != 0;
    if (const auto since = in.number(); since != 0)
      result.up_to_date_since = WallTime(Duration(since));
    result.why_it_ran = in.text();
    result.output_is_json = in.number() != 0;
  }
  if (!in.ok()) return std::nullopt;
  return result;
}

void wipe(std::string& text) { ::explicit_bzero(text.data(), text.size()); }

}  // namespace flow

#include "shared/supervisor/up_to_date.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/os/folders.hpp"
#include "shared/supervisor/spool.hpp"
#include "shared/supervisor/verdict.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

/// In the order of `hash_settings`.
constexpr std::array kSettingChanges{"its arguments changed", "its input changed",
                                     "its definition changed", "its variables changed"};

/// Keyed, as any of them may hold a secret.
std::vector<std::string> hash_settings(const AttemptSpec& spec, const std::string& input) {
  const SourceCheck& check = spec.source_check;
  std::vector<std::string> variables = spec.environment;
  std::erase_if(variables, [&](const std::string& entry) {
    return !std::ranges::binary_search(check.variables, entry.substr(0, entry.find('=')));
  });
  std::ranges::sort(variables);
  WireWriter definition;
  definition.list(spec.arguments).text(spec.script.value_or("")).text(spec.stdin_text);
  definition.list(check.sources).list(check.generates).number(spec.timeout.count());
  std::vector<std::string> settings{WireWriter().list(spec.script_arguments).take(), input,
                                    definition.take(), WireWriter().list(variables).take()};
  for (std::string& setting : settings) setting = digest(check.key + digest(setting));
  return settings;
}

AttemptResult cannot_check(std::string detail) {
  return {.ending = Ending::kUnrunnable, .detail = std::move(detail)};
}

}  // namespace

UpToDateCheck::UpToDateCheck(const Spool& spool, const AttemptSpec& spec,
                             std::function<bool()> must_stop)
    : check_(spec.source_check),
      attempt_(spec.id.text()),
      directory_(spec.directory),
      records_(spool.root() + "/successes"),
      settings_(hash_settings(spec, read_file(spool.input(spec.sandbox.text()), kMaxInputBytes))),
      must_stop_(std::move(must_stop)) {
  // A link such as `current` may lead to another checkout each time.
  std::error_code absent;
  const std::string real = std::filesystem::canonical(directory_, absent);
  path_ = records_ + '/' + to_hex(digest(check_.key + real + '\0' + check_.step));
}

FileDigests UpToDateCheck::digest_files(const std::vector<std::string>& globs,
                                        const FileDigests& known) {
  constexpr Duration kBetweenQuestions{20};
  const Fd folder = open_file(directory_, O_PATH | O_DIRECTORY);
  return FileDigests::take(folder.get(), globs, known, [&] {
    if (steady_now() < next_question_) return;
    if (must_stop_()) throw Stopped();
    next_question_ = steady_now() + kBetweenQuestions;
  });
}

std::optional<AttemptResult> UpToDateCheck::before_command() {
  make_private_folder(records_);
  last_ = LastSuccess::load(path_);
  try {
    if (std::optional<AttemptResult> result = compare()) return result;
  } catch (const Stopped&) {
    return AttemptResult{.ending = Ending::kCancelled};
  } catch (const std::runtime_error& error) {
    return cannot_check(
        fmt::format("Cannot tell whether the step is up to date: {}", error.what()));
  }
  // Said beforehand, as nothing can be said after a kill.
  store("its last run did not succeed");
  LastSuccess::drop_unused(records_);
  return std::nullopt;
}

std::optional<AttemptResult> UpToDateCheck::compare() {
  FileDigests sources = digest_files(check_.sources, last_.sources);
  if (!sources.idle_globs().empty()) {
    return cannot_check(
        fmt::format("'{}' in `sources` matches no file in {}: correct it, or "
                    "remove it",
                    sources.idle_globs().front(), directory_));
  }
  FileDigests generated = digest_files(check_.generates, last_.generated);
  reason_ = why_stale(sources, generated);
  last_.sources = std::move(sources);
  last_.generated = std::move(generated);
  if (!reason_.empty()) return std::nullopt;
  std::optional<AttemptResult> result = earlier_result();
  if (!result) reason_ = "its last output is lost";
  LastSuccess::note_use(path_);
  const bool has_learnt = last_.sources.has_learnt() || last_.generated.has_learnt();
  if (has_learnt && LastSuccess::load(path_).attempt == last_.attempt) last_.store(path_, attempt_);
  return result;
}

std::string UpToDateCheck::why_stale(const FileDigests& sources,
                                     const FileDigests& generated) const {
  if (check_.force) return "--force was given";
  if (!last_.flaw.empty()) return last_.flaw;
  for (std::size_t at = 0; at < settings_.size(); ++at) {
    if (at >= last_.settings.size() || last_.settings[at] != settings_[at]) {
      return kSettingChanges.at(at);
    }
  }
  const std::string edits = sources.changes_since(last_.sources);
  return edits.empty() ? generated.changes_since(last_.generated) : edits;
}

std::optional<AttemptResult> UpToDateCheck::earlier_result() const {
  const auto clear = open_box(check_.key, last_.sealed_output);
  if (!clear) return std::nullopt;
  WireReader in(*clear);
  return AttemptResult{
      .output = std::string(in.text()), .masks = in.list(), .up_to_date_since = last_.finished_at};
}

void UpToDateCheck::after_command(AttemptResult& result) {
  if (reason_.empty()) return;
  std::string flaw;
  try {
    flaw = find_flaw(result);
  } catch (const Stopped&) {
    flaw = "its last run was cut short";
  } catch (const std::runtime_error& error) {
    flaw = fmt::format("its files could not be read after its last run: {}", error.what());
  }
  result.why_it_ran = reason_;
  last_.finished_at = result.finished_at;
  last_.settings = settings_;
  last_.sealed_output =
      seal_box(check_.key, WireWriter().text(result.output).list(result.masks).take());
  try {
    store(std::move(flaw));
  } catch (const std::system_error&) {
    ::unlink(path_.c_str());
  }
}

std::string UpToDateCheck::find_flaw(AttemptResult& result) {
  if (verdict_on(result).failed) return "its last run did not succeed";
  last_.generated = digest_files(check_.generates, last_.generated);
  if (!last_.generated.idle_globs().empty()) {
    result.ending = Ending::kUnrunnable;
    result.detail = fmt::format(
        "The command succeeded, but '{}' in `generates` matches no file in {}: correct it, or "
        "remove it",
        last_.generated.idle_globs().front(), directory_);
    return "its last run did not succeed";
  }
  if (!result.directive.empty()) return "its last run used `flowctl step`";
  if (result.left_processes || result.left_files)
    return "its last run left something in the sandbox";
  FileDigests sources = digest_files(check_.sources, last_.sources);
  const std::string touched = sources.touched_since(last_.sources);
  last_.sources = std::move(sources);
  if (!touched.empty()) return touched + " changed during its last run";
  // Either of two attempts may have written what is there now.
  return LastSuccess::load(path_).attempt == attempt_ ? "" : "its last run overlapped another";
}

void UpToDateCheck::store(std::string flaw) {
  last_.attempt = attempt_;
  last_.flaw = std::move(flaw);
  last_.store(path_, attempt_);
}

}  // namespace flow

#include "shared/supervisor/step_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <string>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/os/folders.hpp"
#include "shared/protocol/directive.hpp"
#include "shared/supervisor/attempt.hpp"
#include "shared/supervisor/spool.hpp"
#include "shared/supervisor/verdict.hpp"

namespace flow {
namespace {

/// Linux allows 128 KiB for one argument.
constexpr std::size_t kLongestScriptArgument = std::size_t{120} << 10;

/// Empty where the command deleted the file or put something else in its place.
std::string read_step_file(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
    return {};
  }
  std::string bytes = read_all(open_file(path, O_RDONLY | O_NONBLOCK).get(), kMaxOutputBytes);
  if (bytes.size() > kMaxOutputBytes) bytes.resize(kMaxOutputBytes + 1);
  return bytes;
}

}  // namespace

StepFiles::StepFiles(const Spool& spool, AttemptSpec& spec)
    : output_(spool.side_file(spec.id.text(), SideFile::kOutput)),
      directive_(spool.side_file(spec.id.text(), SideFile::kDirective)) {
  const std::string sandbox = spec.sandbox.text();
  make_private_folder(spool.sandbox(sandbox));  // An earlier step may have deleted it.
  for (const std::string& entry : spec.environment) {
    constexpr std::string_view kState = "FLOW_STATE_DIR=";
    // If this fails, only a command that uses it is affected, and that says why.
    if (entry.starts_with(kState)) ::mkdir(entry.c_str() + kState.size(), 0700);
  }
  if (spec.script && (spec.script_in_file || spec.script->size() > kLongestScriptArgument)) {
    script_ = spool.side_file(spec.id.text(), SideFile::kScript);
    write_all(open_file(script_, O_WRONLY | O_CREAT | O_TRUNC).get(), *spec.script);
    spec.arguments.push_back(script_);
  } else if (spec.script) {
    spec.arguments.emplace_back("-c");
    spec.arguments.push_back(std::move(*spec.script));
    if (!spec.script_arguments.empty()) spec.arguments.push_back(spec.arguments.front());  // $0
  }
  if (spec.script) std::ranges::move(spec.script_arguments, std::back_inserter(spec.arguments));
  open_file(output_, O_WRONLY | O_CREAT | O_EXCL);
  spec.environment.push_back("FLOW_SANDBOX_DIR=" + spool.sandbox(sandbox));
  spec.environment.push_back("FLOW_INPUT=" + spool.input(sandbox));
  spec.environment.push_back("FLOW_OUTPUT=" + output_);
  spec.environment.push_back(std::string(kDirectiveVariable) + '=' + directive_);
  spec.environment.push_back(std::string(kAttemptVariable) + spec.id.text());
}

StepFiles::~StepFiles() {
  remove_tree(output_);
  remove_tree(directive_);
  if (!script_.empty()) remove_tree(script_);
}

void StepFiles::collect(AttemptResult& result) const {
  try {
    result.output = read_step_file(output_);
    result.directive = read_step_file(directive_);
  } catch (const std::system_error& error) {
    result = {.ending = Ending::kLogFailed, .detail = std::string("Cannot read ") + error.what()};
  }
  const JsonText output = verdict_on(result).output;
  result.output_is_json = !output.is_null() && output.text().size() <= kMaxOutputBytes;
  if (result.output_is_json) result.output = output.text();
}

}  // namespace flow

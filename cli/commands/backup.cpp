#include <fmt/format.h>

#include <filesystem>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

int back_up_home(Context& context, const Arguments& arguments) {
  if (arguments.text("FILE").empty()) throw invalid("FILE is empty: name the file to write");
  const std::string path = std::filesystem::absolute(arguments.text("FILE"));
  const WithJson<BackupReply> backup = context.send("POST", "/v1/backup", {{"path", path}});
  context.result(backup, fmt::format("Wrote {} ({} bytes)", printable(path), backup.bytes));
  if (backup.missing_logs > 0) {
    context.note(fmt::format(
        "It lacks {} log(s) whose files were deleted, or are in a Slurm spool that is not mounted",
        backup.missing_logs));
  }
  return 0;
}

}  // namespace

Command backup_command() {
  return {.name = "backup",
          .summary = "Copy all of the daemon's state into one file, while runs go on",
          .details =
              "The file holds the key to your secrets, so only you can read it. To restore, copy "
              "it to flowd.db in an empty $FLOW_HOME.",
          .positionals = {{"FILE", "A new file, or an earlier backup to replace", Count::kOne,
                           Complete::kFile}},
          .examples = {{"flowctl backup flowd.backup", "Back up"}},
          .handler = back_up_home};
}

}  // namespace flow

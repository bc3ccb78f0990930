#include "daemon/engine/runs/dotenv.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "daemon/engine/flows/walk.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/vault.hpp"

namespace flow {
namespace {

std::string dotenv_key(const Source& source, const Flow& flow) {
  return fmt::format("{}\n{}", source.directory(), fmt::join(flow.dotenv, "\n"));
}

}  // namespace

void require_dotenv_read(Transaction& tx, const Target& target, const Caller& caller) {
  DotenvUnread unread;
  const auto note = [&](const Source& source, const Flow& flow) {
    if (flow.dotenv.empty()) return;
    const std::string key = dotenv_key(source, flow);
    if (caller.dotenv.contains(key) || unread.paths.contains(key)) return;
    for (const std::string& path : flow.dotenv) {
      unread.paths[key].push_back(std::filesystem::path(source.directory()) / path);
    }
  };
  const Flow& flow = tx.definition(target.version.key);
  if (!flow.dotenv.empty()) note(Source::decode(target.source), flow);
  for_each_flow_below(tx, target, note);
  if (!unread.paths.empty()) throw DotenvUnread(std::move(unread));
}

void apply_dotenv(Transaction& tx, const Target& target, const Source& source, Caller& caller) {
  const Flow& flow = tx.definition(target.version.key);
  if (flow.dotenv.empty()) return;
  const std::string key = dotenv_key(source, flow);
  // A child that is called by name may have been applied after its parent.
  if (!caller.dotenv.contains(key) && !target.flow.baseline.bytes.empty()) {
    caller.dotenv.merge(Caller::decode(tx.vault.open(target.flow.baseline)).dotenv);
  }
  if (!caller.dotenv.contains(key)) {
    throw conflict(
        fmt::format("The flow '{}' has `dotenv`, whose files are read only for a local "
                    "flowctl: run or apply it on the daemon's machine",
                    flow.name));
  }
  for (const auto& [name, value] : caller.dotenv.at(key)) caller.defaults[name] = value;
}

}  // namespace flow

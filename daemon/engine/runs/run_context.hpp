#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/runs/run_options.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/json_text.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/supervisor/masker.hpp"

namespace flow {

class ValueCache;
class Vault;

struct Secret {
  std::string name;  ///< Empty for another run's secret, which this one masks but is not given.
  std::string value;
};

/// What stays the same through a run, unsealed.
struct RunContext {
  Source source;
  Caller caller;
  JsonText input;
  RunOptions options;

  void set_secrets(std::vector<Secret> secrets);
  /// False where all were masked already.
  bool also_mask(const std::vector<std::string>& values);
  [[nodiscard]] const std::vector<Secret>& secrets() const { return secrets_; }
  [[nodiscard]] std::vector<std::string> secret_values() const;

  [[nodiscard]] std::string mask(std::string text) const;
  [[nodiscard]] GuardedJson guard(const Vault& vault, const JsonText& value) const;
  [[nodiscard]] bool shows_as_it_is(const JsonText& value) const;

  [[nodiscard]] RunEnvironment seal(const Vault& vault) const;
  static RunContext load(Database& db, const Vault& vault, ValueCache& values, RunKey run);

 private:
  std::vector<Secret> secrets_;
  std::optional<Masker> masker_;
};

Blob seal_options(const Vault& vault, const RunOptions& options);
RunOptions open_options(const Vault& vault, const RunData& data);

/// For a value that belongs to no run.
GuardedJson guard(const Vault& vault, const JsonText& value,
                  const std::vector<std::string>& secrets);
/// The texts to mask for the inputs that are marked `secret`.
std::vector<std::string> secret_inputs(const DeclaredInputs& inputs, const JsonText& input);

/// The real value, secrets included.
Json reveal(const Vault& vault, const GuardedJson& value);
JsonText reveal_text(const Vault& vault, GuardedJson value);

std::vector<std::string> secrets_in(const Vault& vault, const GuardedJson& value);

/// The value with its secrets masked.
Json shown(const GuardedJson& value);

}  // namespace flow

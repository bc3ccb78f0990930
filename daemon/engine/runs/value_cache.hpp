#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "daemon/base/recent.hpp"
#include "daemon/store/blob.hpp"
#include "shared/base/json_text.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

class Database;

/// Spares the engine from reading, hashing or searching one large value again for each item.
class ValueCache {
 public:
  /// An input of more bytes than this is stored apart from its run, and shared.
  static constexpr std::size_t kLargeInputBytes = std::size_t{16} << 10;

  /// Nothing for an input that is not large. A request's thread calls it, to spare the engine.
  static std::optional<Blob> digest_of(const JsonText& input);
  void remember_input(const Blob& digest, const std::shared_ptr<const std::string>& text);

  /// Stores it unless another run has it already, and gives its digest.
  Blob keep_input(Database& db, const JsonText& input);
  JsonText input(Database& db, const Blob& digest);

  /// What a path leads to in a step's output, or in the run's input for no step.
  JsonText part(const RunId& run, StepKey step, const std::vector<std::string>& path,
                const std::function<JsonText()>& find);

  /// The items of a `for_each` whose members are being made.
  using Items = std::shared_ptr<const std::vector<JsonText>>;
  Items items(const RunId& run, StepKey step, const std::function<JsonText()>& render);
  void forget_items(const RunId& run, StepKey step) { items_.erase({run, step}); }

  /// How many of the parts that a step refers to have been read ahead of its command.
  std::size_t parts_read(const RunId& run, StepKey step);
  void note_parts_read(const RunId& run, StepKey step, std::size_t count);

  void forget(const RunId& run);

 private:
  /// By digest. Only the runs that have an input keep it in memory.
  std::map<std::string, std::weak_ptr<const std::string>> inputs_;

  // These go by a run's random id, as a row's number can come again after pruning.
  Recent<std::tuple<RunId, StepKey, std::vector<std::string>>, std::string> parts_{std::size_t{4}
                                                                                   << 20};
  Recent<std::pair<RunId, StepKey>, std::vector<JsonText>> items_{std::size_t{32} << 20};
  Recent<std::pair<RunId, StepKey>, std::size_t> parts_read_{10'000};
};

}  // namespace flow

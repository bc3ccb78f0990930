#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/supervisor/attempt.hpp"

// The bytes that pass between a daemon and its supervisors, in messages and in files.
namespace flow {

class WireWriter {
 public:
  WireWriter& number(std::int64_t value);
  WireWriter& text(std::string_view value);
  WireWriter& list(const std::vector<std::string>& values);
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

/// Past the end, or past damage, it gives zeros and empty text, and is no longer `ok`.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  std::int64_t number();
  std::string_view text();
  std::vector<std::string> list();
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool ok() const { return ok_; }

 private:
  std::string_view take(std::uint64_t size);

  std::string_view rest_;
  bool ok_ = true;
};

/// All that a supervisor is told. The spec lacks its executor, resources and input.
struct Assignment {
  std::string spool;
  AttemptSpec spec;
};

std::string encode_assignment(std::string_view spool, const AttemptSpec& spec);
std::optional<Assignment> decode_assignment(std::string_view bytes);

/// Without the inline log.
std::string encode_result(const AttemptResult& result);
std::optional<AttemptResult> decode_result(std::string_view bytes);

/// Overwrites text that must not linger in freed memory.
void wipe(std::string& text);

}  // namespace flow

#include "shared/supervisor/attempt_file.hpp"

#include <unistd.h>

#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/wire.hpp"
#include "tests/fuzz/target.hpp"

namespace flow {
namespace {

std::string whole_log(const std::unique_ptr<LogReader>& reader) {
  std::string text;
  while (const auto chunk = reader->next()) text += chunk->bytes;
  return text;
}

/// Does to any file what a daemon does to a lost attempt's.
void recover_file(const Fd& file) {
  const auto log_of_file = [&] { return whole_log(read_log_file(Fd(::dup(file.get())))); };
  const bool recognised = read_attempt(file.get()).supervisor.has_value();
  const std::string log = log_of_file();
  AttemptResult lost{.ending = Ending::kLost};
  seal_attempt(file.get(), lost);
  expect(!recognised || read_attempt(file.get()).result, "a seal reads back");
  expect(!lost.inline_log || whole_log(read_inline_log(*lost.inline_log)) == log,
         "a log is the same in the database");
  strip_result(file.get());
  expect(!read_attempt(file.get()).result, "no result is left");
  expect(log_of_file() == log, "the log is untouched");
}

}  // namespace

void fuzz_one(std::string_view bytes) {
  decode_assignment(bytes);
  Report::decode(bytes);
  recover_file(memory_file(bytes));
  // Again after a true header, which random bytes would take long to find.
  const Fd file = memory_file({});
  AttemptWriter(Fd(::dup(file.get()))).begin({.pid = 1, .scope = "scope"});
  ::lseek(file.get(), 0, SEEK_END);
  write_all(file.get(), bytes);
  recover_file(file);
}

}  // namespace flow

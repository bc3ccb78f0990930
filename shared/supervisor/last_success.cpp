#include "shared/supervisor/last_success.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>

#include "shared/base/error.hpp"
#include "shared/os/file.hpp"
#include "shared/os/folders.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

constexpr std::int64_t kLastSuccessVersion = 1;
constexpr std::size_t kMaxLastSuccessBytes = std::size_t{1} << 30;

bool is_unused_for(const std::string& path, std::chrono::seconds time) {
  struct stat status{};
  return ::stat(path.c_str(), &status) != 0 || status.st_mtime < std::time(nullptr) - time.count();
}

}  // namespace

LastSuccess LastSuccess::load(const std::string& path) {
  const Fd file = open_if_present(path, O_RDONLY);
  const std::string bytes = file ? read_all(file.get(), kMaxLastSuccessBytes) : "";
  WireReader in(bytes);
  if (in.number() != kLastSuccessVersion) return {};
  LastSuccess last{.attempt = std::string(in.text()),
                   .flaw = std::string(in.text()),
                   .finished_at = WallTime(Duration(in.number())),
                   .settings = in.list(),
                   .sealed_output = std::string(in.text()),
                   .sources = FileDigests::read(in),
                   .generated = FileDigests::read(in)};
  return in.ok() && in.rest().empty() ? std::move(last) : LastSuccess();
}

void LastSuccess::store(const std::string& path, const std::string& own_attempt) const {
  WireWriter out;
  out.number(kLastSuccessVersion).text(attempt).text(flaw);
  out.number(finished_at.time_since_epoch().count()).list(settings).text(sealed_output);
  sources.write(out);
  generated.write(out);
  const std::string draft = path + '.' + own_attempt;
  try {
    write_all(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC).get(), out.take());
    if (std::rename(draft.c_str(), path.c_str()) != 0) throw_errno(path);
  } catch (const std::system_error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

void LastSuccess::note_use(const std::string& path) {
  ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

void LastSuccess::drop_unused(const std::string& folder) {
  const std::string mark = folder + "/swept";
  if (!is_unused_for(mark, std::chrono::days(1))) return;
  open_file(mark, O_WRONLY | O_CREAT);
  note_use(mark);
  for (const std::string& name : list_folder(folder)) {
    const std::string path = (folder + '/').append(name);
    if (is_unused_for(path, std::chrono::days(30))) ::unlink(path.c_str());
  }
}

}  // namespace flow

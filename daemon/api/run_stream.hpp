#pragma once

#include <functional>
#include <memory>

#include "daemon/api/services.hpp"
#include "daemon/http/message.hpp"
#include "daemon/store/records.hpp"
#include "shared/protocol/fields.hpp"
#include "shared/protocol/ids.hpp"
#include "shared/supervisor/log_reader.hpp"

namespace flow {

/// False once the reader is gone.
template <HasFields T>
bool write_json_line(Sink& sink, const T& value) {
  JsonWriter out([&sink](std::string_view part) { return sink.write(part); });
  write_json(out, value);
  out.text("\n");
  return out.drain();
}

/// A streamed reply in which an Error that `produce` throws becomes the last event.
Response stream_events(const Request& request, std::function<void(Sink&)> produce,
                       int status = 200);

/// A run and its children from their start, to the `end` event.
void stream_run(Services& services, const Request& request, RunKey run, Sink& sink);

/// Wherever the log is kept. Null where there is none, or none yet.
std::unique_ptr<LogReader> open_attempt_log(Services& services, const AttemptRecord& attempt);

}  // namespace flow

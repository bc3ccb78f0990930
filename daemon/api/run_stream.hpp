#pragma once

#include <functional>

#include "daemon/api/services.hpp"
#include "daemon/http/message.hpp"
#include "shared/protocol/fields.hpp"
#include "shared/protocol/ids.hpp"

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

}  // namespace flow

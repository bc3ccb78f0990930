#include <algorithm>
#include <memory>

#include "daemon/api/caller.hpp"
#include "daemon/api/rate_limiter.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/base/log.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/process/config.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/triggers/kinds/event.hpp"
#include "daemon/triggers/kinds/webhook.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {
namespace {

Verdict verdict_on(const Receipt& receipt) {
  if (std::optional<Error> refusal = receipt.refusal()) return *refusal;
  return receipt.to_json();
}

struct ReceiveEvent {
  const Request& request;
  const Inbound& event;

  Verdict operator()(Transaction& tx) const {
    Inbound masked = event;
    masked.masks = callers_secrets(tx, request);
    return verdict_on(receive_event(tx, masked));
  }
};

struct ReceiveHook {
  const Inbound& message;

  Receipt operator()(Transaction& tx) const { return receive_hook(tx, message); }
};

/// Unless told otherwise, GitHub sends the JSON as the one field of a form.
Data hook_payload(const Request& request) {
  constexpr std::string_view kField = "payload=";
  if (!request.body.starts_with(kField)) return std::make_shared<const Json>(request.json());
  std::string field = request.body.substr(kField.size(), request.body.find('&') - kField.size());
  std::ranges::replace(field, '+', ' ');
  return std::make_shared<const Json>(Request{.body = url_unescape(field)}.json());
}

/// The routes for events and hooks. Rates and signatures are settled on the caller's thread, so
/// nothing that they refuse reaches the writer.
class Ingress {
 public:
  explicit Ingress(Services& services) : services_(services), config_(services.config) {}

  void screen_event(const Request& request) {
    admit({{"events_per_ip", "events from one address", config_.events_per_ip, request.source}});
  }

  void screen_hook(const Request& request) {
    admit(
        {{"hooks_per_ip", "webhook calls from one address", config_.hooks_per_ip, request.source}});
  }

  Response post_event(const Request& request) {
    Inbound event = parse_event(request.org, request.json());
    const bool wanted =
        services_.readers.read([&](Database& db) { return event_is_wanted(db, event); });
    admit({{"events_per_org", "events for one organization", config_.events_per_org, request.org},
           {"unmatched_events_per_org", "unmatched events for one organization",
            wanted ? 0 : config_.unmatched_events_per_org, request.org}});
    return write_or_refuse(services_, request, 202, ReceiveEvent{request, event});
  }

  Response post_hook(const Request& request) {
    Inbound message = authenticate(request);
    admit({{"requests_per_hook", "calls of one webhook", config_.requests_per_hook,
            message.id.hook}});
    message.payload = hook_payload(request);
    const Receipt receipt = services_.engine.submit(ReceiveHook{message});
    if (const std::optional<Error> refusal = receipt.refusal()) return Response::error(*refusal);
    return Response::json(receipt.to_json(), 202);
  }

  /// A stranger may not write to the history, but a hook's owner needs a trace of what was turned
  /// away.
  void log_rejection(const Request& request, const Error& error) {
    const auto hook = requested_hook(request);
    if (!hook) return;
    log_event("webhook_rejected", {{"trigger_id", hook->id},
                                   {"source", request.source},
                                   {"status", http_status(error.kind())},
                                   {"message", error.what()}});
  }

 private:
  std::optional<TriggerRecord> requested_hook(const Request& request) {
    return services_.readers.read(
        [&](Database& db) { return store::find_trigger(db, request.parameter("trigger")); });
  }

  void admit(std::initializer_list<Rate> rates) {
    limiter_.admit(rates, std::chrono::steady_clock::now());
  }

  Inbound authenticate(const Request& request) {
    const auto header = [&request](std::string_view name) { return request.header(name); };
    try {
      return authenticate_hook(requested_hook(request), services_.engine.vault(),
                               {header, request.body}, wall_now());
    } catch (const Error& error) {
      log_rejection(request, error);
      throw;
    }
  }

  Services& services_;
  const Config& config_;
  RateLimiter limiter_;
};

}  // namespace

void add_ingress_routes(Router& router, Services& services) {
  const auto ingress = std::make_shared<Ingress>(services);
  router.add({.method = "POST",
              .pattern = "/v1/workflows/events",
              .access = Access::kRun,
              .handler = std::bind_front(&Ingress::post_event, ingress),
              .max_body = static_cast<std::size_t>(services.config.max_event_bytes),
              .screen = std::bind_front(&Ingress::screen_event, ingress)});
  router.add({.method = "POST",
              .pattern = "/v1/workflows/hooks/{trigger}",
              .access = Access::kPublic,
              .handler = std::bind_front(&Ingress::post_hook, ingress),
              .max_body = static_cast<std::size_t>(services.config.max_hook_bytes),
              .screen = std::bind_front(&Ingress::screen_hook, ingress),
              .on_too_large = std::bind_front(&Ingress::log_rejection, ingress)});
}

}  // namespace flow

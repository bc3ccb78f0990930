#include "cli/client/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "cli/client/transport.hpp"
#include "shared/base/error.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

class ResendingClient final : public Client {
 public:
  explicit ResendingClient(const ClientOptions& options)
      : is_remote_(!options.server.empty()),
        transport_(is_remote_ ? make_remote_transport(options) : make_local_transport(options)) {
    add_header("X-Flow-Version", FLOW_VERSION, "The version");
    add_header("X-Flow-Org", options.org, "The organization");
    if (is_remote_ && !options.token.empty()) {
      add_header("Authorization", "Bearer " + options.token, "FLOW_TOKEN");
    }
    const char* attempt = std::getenv("FLOW_ATTEMPT_ID");
    if (attempt != nullptr) add_header("X-Flow-Attempt", attempt, "FLOW_ATTEMPT_ID");
  }

  RawJson call(const Call& call) override {
    return complete_call(*transport_, call, headers_, nullptr);
  }
  RawJson stream(const Call& call, StreamListener& listener) override {
    return complete_call(*transport_, call, headers_, &listener);
  }
  [[nodiscard]] bool is_remote() const override { return is_remote_; }

 private:
  void add_header(std::string name, std::string value, std::string_view source) {
    if (std::ranges::any_of(value, [](unsigned char c) { return c < ' '; })) {
      throw invalid(fmt::format("{} holds a line end or control character: remove it", source));
    }
    if (!value.empty()) headers_.emplace_back(std::move(name), std::move(value));
  }

  bool is_remote_;
  std::unique_ptr<Transport> transport_;
  CallHeaders headers_;
};

}  // namespace

std::string Call::path_and_query() const {
  std::string text = waits_for_end ? "&wait=true" : "";
  for (const auto& [name, value] : query) text += '&' + url_escape(name) + '=' + url_escape(value);
  if (!text.empty()) text.front() = '?';
  return target + text;
}

void become_remote_if_needed(const ClientOptions& options) {
  if (options.server.empty() || make_remote_transport != nullptr) return;
  exec_with_own_arguments(companion_program("flowctl-remote"));
}

std::unique_ptr<Client> connect_client(const ClientOptions& options) {
  become_remote_if_needed(options);
  return std::make_unique<ResendingClient>(options);
}

}  // namespace flow

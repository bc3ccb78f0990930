#include "daemon/triggers/signature.hpp"
#include "shared/protocol/error_view.hpp"

#include <doctest/doctest.h>

#include <map>
#include <vector>

namespace flow {
namespace {

using TestHeaders = std::map<std::string, std::string, std::less<>>;

struct SignedSample {
  std::string scheme;
  TestHeaders headers;
  std::string body = "{\"city\": \"Rīga ✓\"}\r\n";
  std::vector<std::string> secrets{"whsec_YSBrZXkgZm9yIHRoZSB0ZXN0cywgMzMgYnl0ZXMuLi4u"};
  WallTime now{std::chrono::seconds(1'800'000'000)};

  [[nodiscard]] int status() const {
    const auto header = [this](std::string_view name) -> std::optional<std::string_view> {
      const auto found = headers.find(name);
      if (found == headers.end()) return std::nullopt;
      return found->second;
    };
    try {
      const HookHeaders verified = verify_signature(scheme, secrets, {header, body}, now);
      CHECK(verified.id == "msg_1");
    } catch (const Error& error) {
      return http_status(error.kind());
    }
    return 200;
  }
};

// Signed by the npm packages standardwebhooks and @octokit/webhooks-methods, and by Node's HMAC.
std::vector<SignedSample> signed_samples() {
  return {{"standard",
           {{"webhook-id", "msg_1"},
            {"webhook-timestamp", "1800000000"},
            {"webhook-signature", "v1,WUAdqZO6mKookiVq+HKsG8qt06B/ITEbW7BYYvBiOgg="}}},
          {"github",
           {{"x-github-delivery", "msg_1"},
            {"x-hub-signature-256",
             "sha256=95a8dd7d09eafc18c4524f2dcea5f09184ada8e3f1bf844f71673755b52ccb39"}}},
          {"sapiom",
           {{"x-sapiom-event-id", "msg_1"},
            {"x-sapiom-timestamp", "1800000000000"},
            {"x-sapiom-signature",
             "bf11c4cca41f57ac814156144f5d0d1980f8e6f6357e21eb915655f060d80d71"}}}};
}

TEST_CASE("each scheme takes a signer's message, and nothing less") {
  for (const SignedSample& good : signed_samples()) {
    CAPTURE(good.scheme);
    CHECK(good.status() == 200);
    SignedSample sample = good;
    sample.body.pop_back();
    CHECK(sample.status() == 401);
    for (const auto& [name, value] : good.headers) {
      sample = good;
      sample.headers.erase(name);
      CHECK(sample.status() == (name == "x-github-delivery" ? 400 : 401));
    }
    sample = good;
    sample.secrets = {new_hook_secret()};
    CHECK(sample.status() == 401);
    sample.secrets.push_back(good.secrets[0]);
    CHECK(sample.status() == 200);
  }
}

TEST_CASE("a signed time is good for 5 minutes either way") {
  for (const SignedSample& good : signed_samples()) {
    for (const int seconds : {-301, -300, 300, 301}) {
      SignedSample sample = good;
      sample.now += std::chrono::seconds(seconds);
      CHECK(sample.status() == (std::abs(seconds) == 300 || good.scheme == "github" ? 200 : 401));
    }
  }
}

TEST_CASE("the standard scheme takes one good signature among several") {
  SignedSample sample = signed_samples()[0];
  std::string& signature = sample.headers["webhook-signature"];
  signature = "v1,AAAA v2,x " + signature + " junk";
  CHECK(sample.status() == 200);
}

}  // namespace
}  // namespace flow

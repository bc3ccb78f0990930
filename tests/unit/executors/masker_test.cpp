#include <doctest/doctest.h>

#include "shared/base/bytes.hpp"
#include "shared/supervisor/masker.hpp"
#include "tests/support/property.hpp"

namespace flow {
namespace {

std::string mask_text(std::string_view text, const std::vector<std::string>& secrets) {
  return Masker(secrets).mask(text);
}

/// Tries every secret at every position.
std::string mask_naively(const std::string& text, const std::vector<std::string>& secrets) {
  std::string out;
  std::size_t masked_until = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool covered = at < masked_until;
    for (const std::string& secret : secrets) {
      if (text.compare(at, secret.size(), secret) == 0) {
        masked_until = std::max(masked_until, at + secret.size());
      }
    }
    if (!covered) out += at < masked_until ? "***" : text.substr(at, 1);
  }
  return out;
}

rc::Gen<std::string> text_of_few_letters(int least, int most) {
  return rc::gen::exec([=] {
    const auto size =
        static_cast<std::size_t>(*rc::gen::resize(100, rc::gen::inRange(least, most)));
    return *rc::gen::container<std::string>(size, rc::gen::element('a', 'b', 'a', '\0', '\xFF'));
  });
}

TEST_CASE("masking matches a naive search however the writes are split") {
  check_property([] {
    const int shortest = *rc::gen::element(1, 2, 4, 9);
    const auto secrets = *rc::gen::resize(
        5, rc::gen::container<std::vector<std::string>>(text_of_few_letters(shortest, 13)));
    Masker masker(secrets);
    for (int stream = 0; stream < 10; ++stream) {
      std::string text;
      for (int part = 0; part < 6; ++part) {
        text += *text_of_few_letters(0, 20);
        if (!secrets.empty()) text += *rc::gen::elementOf(secrets);
      }
      std::string out;
      for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
        size = *rc::gen::element<std::size_t>(0, 1, 2, 3, 7, 30, 200);
        masker.feed(std::string_view(text).substr(at, size), out);
      }
      masker.finish(out);
      RC_ASSERT(out == mask_naively(text, secrets));
    }
  });
}

TEST_CASE("overlapping secrets leave no part showing") {
  CHECK(mask_text("xabcdefx", {"abcd", "cdef"}) == "x***x");
  CHECK(mask_text("xabcdefx", {"cd", "abcdef"}) == "x***x");
  CHECK(mask_text("abab", {"ab"}) == "******");
}

TEST_CASE("a secret of several lines is masked whole, and line by line") {
  const std::vector<std::string> secrets{"{\n  first-line\n  second-line\n}\n"};
  CHECK(mask_text("<" + secrets[0] + ">", secrets) == "<***\n>");
  CHECK(mask_text("first-line\r\nsecond-line\r\n{}", secrets) == "***\r\n***\r\n{}");
}

TEST_CASE("empty and blank secrets mask nothing") {
  CHECK(mask_text("a b\n", {"", " ", "\n"}) == "a b\n");
}

TEST_CASE("only the possible start of a secret is held back") {
  Masker masker({"secret"});
  std::string out;
  masker.feed("a secret, a sec", out);
  CHECK(out == "a ***, a ");
  masker.feed("ond secret", out);
  CHECK(out == "a ***, a second ***");
}

TEST_CASE("a long secret that nearly matches everywhere takes linear time") {
  const std::string text(std::size_t{1} << 20, 'a');
  CHECK(mask_text(text, {text.substr(0, 200'000) + 'b'}) == text);
}

TEST_CASE("a secret that is added in mid-stream disturbs none that is half read") {
  Masker masker({"first-secret"});
  std::string out;
  masker.feed("key first-se", out);
  masker.add({"key"});
  masker.feed("cret key first-secret", out);
  masker.finish(out);
  CHECK(out == "key *** *** ***");
}

TEST_CASE("URL-encoded and JSON-escaped secrets are masked") {
  const std::string secret = "p@ss w/rd~*(\"é😀<&\\\n";
  for (const std::string_view form : {
           R"(p%40ss%20w%2Frd~%2A%28%22%C3%A9%F0%9F%98%80%3C%26%5C)",
           R"(p%40ss+w%2frd~%2a%28%22%c3%a9%f0%9f%98%80%3c%26%5c)",
           R"(p%40ss%20w/rd~%2A%28%22%C3%A9%F0%9F%98%80%3C%26%5C)",
           R"(p%40ss%20w%2Frd~*(%22%C3%A9%F0%9F%98%80%3C%26%5C)",
           R"(p%40ss+w%2Frd%7E*%28%22%C3%A9%F0%9F%98%80%3C%26%5C)",
           R"(p@ss%20w/rd~*(%22%C3%A9%F0%9F%98%80%3C&%5C)",
           R"(p@ss w/rd~*(\"é😀<&\\)",
           "p@ss w/rd~*(\\\"\\u00e9\\ud83d\\ude00<&\\\\",
           "p@ss w\\/rd~*(\\\"\\u00e9\\ud83d\\ude00<&\\\\",
           "p@ss w/rd~*(\\\"é😀\\u003c\\u0026\\\\",
           "p@ss w/rd~*(\\u0022\\u00E9\\uD83D\\uDE00\\u003C\\u0026\\\\",
       }) {
    CHECK(mask_text("[" + std::string(form) + "]", {secret}) == "[***]");
  }
  CHECK(mask_text(R"({"key":"one\n\ttwo"})", {"one\n\ttwo"}) == R"({"key":"***"})");
}

TEST_CASE("a secret's own base64 is masked whole") {
  CHECK(mask_text("aHVudGVyMg== aHVudGVyMg aHVudGVyMgo=", {"hunter2"}) == "*** *** ***");
  CHECK(mask_text("Basic dXNlcjpodW50ZXIy", {"hunter2"}) == "Basic dXNlcjp***");
  CHECK(mask_text("Pz8/Pj4+ Pz8_Pj4-", {R"(???>>>)"}) == "*** ***");
}

TEST_CASE("the base64 of a very short secret masks nothing") {
  CHECK(mask_text("YWI= YWJj FiY hYm", {"ab", "abc"}) == "YWI= YWJj FiY hYm");
}

TEST_CASE("base64 shows no whole byte of a secret, wherever it lies and lines break") {
  check_property([] {
    const auto bytes = [](int least, int most) {
      const auto size = *rc::gen::resize(100, rc::gen::inRange(least, most));
      return *rc::gen::container<std::string>(size, rc::gen::inRange('0', '\x7F'));
    };
    const std::string before = bytes(0, 120);
    const std::string secret = "!" + bytes(6, 150) + "#";
    const std::string encoded = to_base64(before + secret + "@@@@" + bytes(0, 60));
    const std::size_t width = *rc::gen::element(60, 64, 76);
    const std::string line_end = *rc::gen::element<std::string>("\n", "\r\n");
    std::string text;
    std::string expected;
    const std::size_t first = (before.size() * 8 + 5) / 6;
    const std::size_t end = (before.size() + secret.size()) * 8 / 6;
    for (std::size_t at = 0; at < encoded.size(); ++at) {
      const std::string gap = at > 0 && at % width == 0 ? line_end : "";
      text += gap + encoded[at];
      if (at == first) expected += gap + "***";
      if (at < first || at >= end) expected += gap + encoded[at];
    }
    Masker masker({secret});
    std::string out;
    for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
      size = *rc::gen::element<std::size_t>(1, 2, 7, 61, 77, 500);
      masker.feed(std::string_view(text).substr(at, size), out);
    }
    masker.finish(out);
    RC_ASSERT(out == expected);
  });
}

TEST_CASE("an ordinary line is not held back for ending as a secret starts") {
  Masker masker({"secret"});
  std::string out;
  masker.feed(std::string(70, 'x') + " is a sec\n", out);
  CHECK(out.ends_with("sec\n"));
}

TEST_CASE("a key with lines of base64 is still masked as one") {
  const std::string key = "BEGIN\n" + std::string(64, 'k') + "\n" + std::string(64, 'e') + "\nEND";
  CHECK(mask_text("<" + key + ">", {key}) == "<***>");
}

TEST_CASE("a large secret has few forms") {
  std::string secret;
  while (secret.size() < 60'000) secret += "a b/~*(é<'+=\"";
  CHECK(secret_forms(secret).size() <= 32);
}

}  // namespace
}  // namespace flow

#include "shared/supervisor/masker.hpp"
#include "tests/support/property.hpp"

#include <doctest/doctest.h>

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

}  // namespace
}  // namespace flow

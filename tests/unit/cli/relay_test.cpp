#include "cli/attach/relay.hpp"
#include "tests/support/property.hpp"

#include <doctest/doctest.h>

namespace flow {
namespace {

struct RelayFixture {
  std::string out;
  std::string err;
  OutputRelay relay{
      [this](bool is_stderr, std::string_view bytes) { (is_stderr ? err : out) += bytes; }};

  RelayFixture() {
    relay.set_prefix(1, "[a] ");
    relay.set_prefix(2, "[b] ");
  }
};

}  // namespace

TEST_CASE_FIXTURE(RelayFixture, "a step on its own is passed byte for byte") {
  const std::string bytes("x\0\xFF\r", 4);
  relay.write(3, false, bytes);
  relay.end(3);
  CHECK(out == bytes);
}

TEST_CASE_FIXTURE(RelayFixture, "steps side by side keep their lines whole") {
  relay.write(1, false, "one ");
  relay.write(2, false, "other\n\nlast");
  relay.write(1, true, "oops\n");
  relay.set_prefix(1, "[a] ");
  relay.write(1, false, "line\n");
  relay.end_all();
  CHECK(out == "[b] other\n[b] \n[a] one line\n[b] last\n");
  CHECK(err == "[a] oops\n");
}

TEST_CASE_FIXTURE(RelayFixture, "an endless line is not held, and is broken only by another step") {
  const std::string part(OutputRelay::kMaxHeldBytes + 1, 'x');
  relay.write(1, false, part);
  relay.write(1, false, part);
  CHECK(out == "[a] " + part + part);
  out.clear();
  relay.write(2, false, "hello\n");
  relay.write(1, false, "end");
  relay.end(1);
  CHECK(out == "\n[b] hello\n[a] end\n");
}

TEST_CASE("how output is cut into writes makes no difference") {
  check_property([] {
    const auto piece = rc::gen::container<std::string>(rc::gen::element('a', '\n', '\0'));
    RelayFixture whole;
    RelayFixture cut;
    std::string all;
    for (const std::string& bytes : *rc::gen::container<std::vector<std::string>>(piece)) {
      cut.relay.write(1, false, bytes);
      all += bytes;
    }
    whole.relay.write(1, false, all);
    whole.relay.end_all();
    cut.relay.end_all();
    RC_ASSERT(cut.out == whole.out);
  });
}

}  // namespace flow

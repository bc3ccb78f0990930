#include "cli/attach/relay.hpp"
#include "tests/support/property.hpp"

#include <doctest/doctest.h>

namespace flow {
namespace {

struct RelayFixture {
  std::string out;
  std::string err;
  OutputRelay relay;

  explicit RelayFixture(bool on_github = false)
      : relay([this](bool is_stderr, std::string_view bytes) { (is_stderr ? err : out) += bytes; },
              on_github) {
    relay.set_prefix(1, "[a] ");
    relay.set_prefix(2, "[b] ");
  }
};

struct GitHubRelayFixture : RelayFixture {
  GitHubRelayFixture() : RelayFixture(true) {}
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

TEST_CASE_FIXTURE(RelayFixture, "away from GitHub a workflow command is a line like any other") {
  relay.write(1, false, "::add-mask::x\n");
  CHECK(out == "[a] ::add-mask::x\n");
}

TEST_CASE_FIXTURE(GitHubRelayFixture, "a workflow command passes whole and with no prefix") {
  relay.write(1, false, "one\n::add-");
  relay.write(2, false, "  ::error file=a,line=1::bad\nsee ::x::y\n::1 localhost\n");
  relay.write(1, false, "mask::TOKEN");
  relay.end(1);
  CHECK(out ==
        "[a] one\n  ::error file=a,line=1::bad\n[b] see ::x::y\n[b] ::1 localhost\n"
        "::add-mask::TOKEN\n");
}

TEST_CASE_FIXTURE(GitHubRelayFixture, "a workflow command starts a line, whoever left one open") {
  relay.write(3, false, "open");
  relay.write(4, false, "::add-mask::x\nopen");
  relay.write(1, false, "::add-mask::y\n");
  relay.write(4, false, "open");
  relay.write(1, true, "::add-mask::z\n");
  CHECK(out == "open\n::add-mask::x\nopen\n::add-mask::y\nopen");
  CHECK(err == "\n::add-mask::z\n");
}

TEST_CASE_FIXTURE(GitHubRelayFixture, "a step's own stderr is not in front of its command") {
  relay.write(3, true, "wait... ");
  relay.write(3, false, "  ");
  relay.write(3, false, "::add-mask::x\nsay ");
  relay.write(3, false, "::error::no\n");
  CHECK(out == "  \n::add-mask::x\nsay ::error::no\n");
}

TEST_CASE_FIXTURE(GitHubRelayFixture, "a long command is not broken, and a break makes none") {
  const std::string part(OutputRelay::kMaxHeldBytes + 1, 'x');
  relay.write(1, false, "::add-mask::" + part);
  relay.write(2, false, part);
  relay.write(1, false, "y\n");
  relay.write(2, false, "::error::no\n");
  CHECK(out == "[b] " + part + "\n::add-mask::" + part + "y\n[b] ::error::no\n");
}

TEST_CASE_FIXTURE(GitHubRelayFixture, "no step folds another's lines or stops its commands") {
  relay.write(1, false, "::group::Build\n::stop-commands::T1\n::error::quoted\n");
  relay.write(2, false, "::add-mask::x\n::endgroup::\n");
  relay.write(1, false, "::T1::\n::error::meant\n");
  CHECK(out ==
        "[a] ::group::Build\n[a] ::stop-commands::T1\n[a] ::error::quoted\n"
        "::add-mask::x\n[b] ::endgroup::\n[a] ::T1::\n::error::meant\n");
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

// A script that bash would only execute is run without it. Nothing but the time may show that.

#include <filesystem>
#include <map>
#include <ranges>

#include "shared/os/file.hpp"
#include "shared/supervisor/plain_command.hpp"
#include "tests/support/property.hpp"
#include "tests/unit/executors/rig.hpp"

namespace flow {
namespace {

using Texts = std::vector<std::string>;

/// It reads /proc, as the shell that runs it would tidy its own environment.
constexpr const char* kProbe = R"(#!/bin/sh
printf '[%s]' "$0" "$@"
PATH=/usr/bin:/bin
tr '\0' '\n' < /proc/$$/environ | grep -v '^FLOW_' | sort
grep -E '^Sig(Blk|Ign)' /proc/self/status
pwd -P
case $1 in die) kill -SEGV $$;; 3) echo no >&2; exit 3;; esac
)";

struct PlainRig : Rig {
  PlainRig() {
    for (const char* folder : {"bin", "first", "first/shadowed"})
      std::filesystem::create_directory(path(folder));
    std::filesystem::create_directory_symlink(path(""), path("link"));
    for (const char* name : {"probe", "bin/probe", "bin/shadowed", "bin/locked", "bin/echo",
                             "bin/done", "bin/A=1", "bin/%1", "bin/-x"}) {
      write(name, kProbe, 0700);
    }
    write("first/locked", kProbe);
    write("bin/bare", "echo no first line, in ${BASH_VERSION:+bash}\n", 0700);
    write("bin/orphan", "#!/no/interpreter\n", 0700);
    write("bin/cat", read_file("/bin/cat", SIZE_MAX), 0700);
    write("startup", "echo started\n");
  }

  AttemptSpec as_step(const std::string& text, Texts environment) {
    AttemptSpec spec = command({"bash", "-eo", "pipefail"});
    spec.script = text;
    spec.environment = std::move(environment);
    return spec;
  }

  /// As the supervisor has it just before it starts the command.
  bool skips_bash(const std::string& text, const Texts& environment) {
    AttemptSpec spec = as_step(text, environment);
    spec.arguments.insert(spec.arguments.end(), {"-c", text});
    return find_plain_command(spec).has_value();
  }

  Texts all_that_shows(const AttemptSpec& spec) {
    const AttemptResult result = run(spec);
    LogText printed = log(spec.id, result);
    // Where bash outlives a command that crashes, it names the pid.
    if (const std::size_t crash = printed.err.find("Segmentation"); crash != std::string::npos)
      printed.err.erase(0, crash);
    return {std::to_string(static_cast<int>(result.ending)), std::to_string(result.code),
            printed.out, printed.err};
  }

  Texts through_bash(const std::string& text, Texts environment) {
    AttemptSpec spec = command({"bash", "-eo", "pipefail", "-c", text});
    spec.environment = std::move(environment);
    return all_that_shows(spec);
  }

  [[nodiscard]] Texts paths() const {
    const std::string usual = ":/usr/bin:/bin";
    const std::string bin = path("bin");
    return {"PATH=" + bin + usual,
            "PATH=" + bin + '/' + usual,
            "PATH=/absent:" + path("first") + ':' + bin + usual,
            "PATH=.:" + bin + usual,
            "PATH=:" + bin + usual,
            "PATH=~/bin" + usual,
            "PATH=/usr/bin:/bin:bin"};
  }

  /// The first list holds what does not need bash, so that most cases go without it.
  [[nodiscard]] std::pair<Texts, Texts> variables() const {
    const std::string here = path("");
    return {{"A=b c",
             "odd-name=1",
             "ENV=prod",
             "HOME=" + here,
             "PWD=" + here,
             "PWD=/",
             "PWD=" + path("link"),
             "PWD=link",
             "OLDPWD=/",
             "OLDPWD=/absent",
             "OLDPWD=",
             "SHLVL=0",
             "SHLVL=2",
             "_=/bin/other",
             "PS1=>",
             "PS2=>",
             "COLUMNS=7",
             "HOSTNAME=x",
             "TERM=odd",
             "CDPATH=/",
             "LANG=C.UTF-8",
             "SHELL=/bin/zsh",
             "F=() { :; }"},
            {"BASH_ENV=" + path("startup"), "BASH_FUNC_probe%%=() { echo function; }", "SHLVL=x",
             "SHLVL=02", "SHLVL=-3", "SHLVL=999", "OLDPWD=bin", "IFS=o", "RANDOM=4", "OPTIND=5",
             "POSIXLY_CORRECT=1", "SHELLOPTS=xtrace", "EXECIGNORE=*/probe", "PS4=x", "LINENO=9",
             "SSH_CLIENT=here", "BASH=x"}};
  }
};

TEST_CASE_FIXTURE(PlainRig, "a step gives what bash gives, whether or not bash is started") {
  const Texts programs{"probe", "./probe", path("probe"), "shadowed", "locked",
                       "bare",  "orphan",  "cat",         "absent",   "./absent",
                       "./bin", "echo",    "done",        "A=1",      "%1",
                       "-x",    "cd",      "probe",       "probe",    "bin/probe"};
  const Texts plain_words{"a", "-k", "--x=1", "./...", "a,b:c", "50%", "@+", "3", "die", "", "if"};
  const Texts other_words{"*",     "~", "$A",  "'a b'", "#c",     "a;b",
                          "{a,b}", "!", "\\a", "\t",    "\nprobe"};
  const auto [usual, special] = variables();
  int direct = 0;
  check_property([&] {
    const auto rarely = [] { return *rc::gen::resize(100, rc::gen::inRange(0, 8)) == 0; };
    std::string text = *rc::gen::elementOf(programs);
    for (int left = *rc::gen::resize(100, rc::gen::inRange(0, 3)); left > 0; --left)
      text += ' ' + *rc::gen::elementOf(rarely() ? other_words : plain_words);
    text += *rc::gen::element<std::string>("", "", "\n", " \n", "\n\n");
    std::map<std::string, std::string> by_name{{"PATH", *rc::gen::elementOf(paths())}};
    for (int left = 4; left > 0; --left) {
      const std::string entry = *rc::gen::elementOf(left == 1 && rarely() ? special : usual);
      by_name[entry.substr(0, entry.find('='))] = entry;
    }
    const auto environment = std::ranges::to<Texts>(std::views::values(by_name));
    RC_LOG() << text << ' ' << rc::toString(environment);
    direct += skips_bash(text, environment) ? 1 : 0;
    RC_ASSERT(all_that_shows(as_step(text, environment)) == through_bash(text, environment));
  });
  CHECK(direct > 20);
}

TEST_CASE_FIXTURE(PlainRig, "every builtin and reserved word of this bash is left to it") {
  const Texts usual{"PATH=/usr/bin:/bin"};
  const std::string listed = through_bash("compgen -b; compgen -k", usual)[2];
  REQUIRE(listed.contains("\nwhile\n"));
  for (const auto word : std::views::split(listed, '\n'))
    CHECK_FALSE_MESSAGE(skips_bash(std::string(word.begin(), word.end()), usual), listed);
}

TEST_CASE_FIXTURE(PlainRig, "a plain line starts no bash, and a list that names bash does") {
  write("bin/bash", "#!/bin/sh\necho bash\n", 0700);
  const Texts environment{paths().front()};
  CHECK(all_that_shows(as_step("probe a", environment))[2].starts_with('[' + path("bin/probe")));
  CHECK(all_that_shows(as_step("probe 'a'", environment))[2] == "bash\n");
  CHECK(through_bash("probe a", environment)[2] == "bash\n");
}

}  // namespace
}  // namespace flow

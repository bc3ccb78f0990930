#include "cli/framework/parse.hpp"

#include <doctest/doctest.h>

#include <set>

#include "shared/base/error.hpp"

namespace flow {
namespace {

using TypedWords = std::vector<std::string>;

Arguments parse_typed(const TypedWords& words) {
  const Command root = root_command();
  return check_line(parse_line(root, words));
}

std::string parse_problem(const TypedWords& words) {
  try {
    parse_typed(words);
  } catch (const Error& error) {
    const std::string message = error.what();
    return message.substr(0, message.find('\n'));
  }
  return "";
}

void check_descriptions(const CommandPath& path) {
  const Command& command = path.last();
  CAPTURE(path.name());
  CHECK((command.handler != nullptr || !command.subcommands.empty()));
  CHECK_FALSE(command.summary.ends_with('.'));
  TypedWords words = {"--help"};
  for (const Command* each : std::span(path.commands).subspan(1)) words.emplace_back(each->name);
  CHECK(parse_line(*path.commands.front(), words).path.commands == path.commands);
  std::set<char> letters;
  for (const Option* option : path.options()) {
    CHECK(option->name.starts_with("--"));
    CHECK_FALSE(option->help.empty());
    CHECK((option->letter == '\0' || letters.insert(option->letter).second));
  }
  for (const Command& below : command.subcommands) check_descriptions(path.below(below));
}

}  // namespace

TEST_CASE("every command is described in full") {
  const Command root = root_command();
  check_descriptions({{&root}});
}

TEST_CASE("global options go before or after the command") {
  CHECK(parse_typed({"--org", "run", "runs", "--json"}).text("--org") == "run");
  CHECK(parse_typed({"secret", "--json", "list", "--org=a"}).text("--org") == "a");
}

TEST_CASE("a word is a subcommand only in a subcommand's place") {
  CHECK(parse_typed({"run", "run"}).text("FLOW") == "run");
  CHECK(parse_typed({"wait", "++", "runs", "-5"}).all("RUN") == TypedWords{"++", "runs", "-5"});
  CHECK(parse_typed({"wait", "a", "--", "-q", "--"}).all("RUN") == TypedWords{"a", "-q", "--"});
  CHECK(parse_typed({"--", "wait", "-q"}).all("RUN") == TypedWords{"-q"});
  CHECK(parse_typed({"-q", "--json", "wait", "a"}).has("--quiet"));
  CHECK(parse_typed({"deliveries", "--flow", "show"}).text("--flow") == "show");
}

TEST_CASE("a half-typed line says what comes next") {
  const Command root = root_command();
  CHECK(parse_line(root, TypedWords{}).path.commands.size() == 1);
  CHECK(parse_line(root, TypedWords{"run", "-qi"}).awaiting_value->name == "--set");
  CHECK(parse_line(root, TypedWords{"run", "-i", "--input"}).awaiting_value == nullptr);
  CHECK(parse_line(root, TypedWords{"--org=a", "run", "--wait-for-slot", "5m"}).operands.empty());
  CHECK(parse_line(root, TypedWords{"exec", "make"}).options_ended);
  CHECK_FALSE(parse_line(root, TypedWords{"run", "f"}).options_ended);
}

TEST_CASE("values arrive exactly as typed") {
  const Arguments run = parse_typed({"run", "-i", "a=[1,2]", "-ib=", "f", "--input", "[a,b]"});
  CHECK(run.all("--set") == TypedWords{"a=[1,2]", "b="});
  CHECK(run.text("--input") == "[a,b]");
  CHECK(parse_typed({"wait", "[a,b]", "-"}).all("RUN") == TypedWords{"[a,b]", "-"});
  CHECK(parse_typed({"runs", "--limit", "010"}).integer("--limit") == 10);
  CHECK(parse_typed({"approve", "r", "-m", "--"}).text("--comment") == "--");
  CHECK(parse_typed({"approve", "r", "-m", "{}"}).text("--comment") == "{}");
  CHECK(parse_typed({"approve", "r", "--comment=a="}).text("--comment") == "a=");
  CHECK(parse_typed({"approve", "--comment=", "r"}).find("--comment") == "");
  CHECK(parse_typed({"approve", "r", "-m", "--step="}).text("--comment") == "--step=");
  CHECK(parse_typed({"approve", "r", "-m", "true"}).text("--comment") == "true");
  CHECK(parse_typed({"approve", "r", "-m", ""}).find("--comment") == "");
  CHECK(parse_typed({"--server=", "runs"}).find("--server") == "");
}

TEST_CASE("an optional value is taken from the next word only where that leaves an operand") {
  CHECK(parse_typed({"run", "--wait-for-slot", "5m", "f"}).text("--wait-for-slot") == "5m");
  CHECK(parse_typed({"run", "f", "--wait-for-slot", "0.5"}).text("--wait-for-slot") == "0.5");
  CHECK(parse_typed({"exec", "--wait-for-slot", "5m", "--", "make"}).text("COMMAND") == "make");
  CHECK(parse_typed({"exec", "--wait-for-slot", "7z", "a"}).all("COMMAND").front() == "7z");
  const Arguments bare = parse_typed({"run", "--wait-for-slot", "10"});
  CHECK(bare.find("--wait-for-slot") == "");
  CHECK(bare.text("FLOW") == "10");
  CHECK(parse_typed({"run", "--wait-for-slot=1", "f"}).text("--wait-for-slot") == "1");
}

TEST_CASE("nothing in exec's command is read as an option") {
  const TypedWords command{"git", "--json", "--", "", "[a,b]", "-h", "--name="};
  for (TypedWords words : {TypedWords{"exec", "--log"}, TypedWords{"exec", "--"}}) {
    words.insert(words.end(), command.begin(), command.end());
    const Arguments arguments = parse_typed(words);
    CHECK(arguments.all("COMMAND") == command);
    CHECK_FALSE(arguments.has("--json"));
  }
}

TEST_CASE("a mistake is named, with its likely fix") {
  CHECK(parse_problem({"rnu", "--detach"}) == "unknown command 'rnu'; did you mean 'run'?");
  CHECK(parse_problem({"exec", "--timout=1", "x"}) ==
        "unknown option '--timout'; did you mean '--timeout'?");
  CHECK(parse_problem({"run", "f", "--executor", "slrum"}) ==
        "--executor takes local or slurm, not 'slrum'; did you mean 'slurm'?");
  CHECK(parse_problem({"history"}) == "unknown command 'history'; did you mean 'runs'?");
  CHECK(parse_problem({"export"}) == "NAME[@VERSION] is missing");
  CHECK(parse_problem({"show", "a", "b"}) == "unexpected argument 'b'");
  CHECK(parse_problem({"runs", "--flow"}) == "--flow needs a value: --flow NAME");
  CHECK(parse_problem({"runs", "--flow=a", "--flow=b"}) == "--flow is given more than once");
  CHECK(parse_problem({"run", "f", "--detach=no"}) == "--detach takes no value");
  CHECK(parse_problem({"--org=a", "runs", "--org=b"}) == "--org is given more than once");
  CHECK(parse_problem({"run", "--help"}).empty());
}

TEST_CASE("NAME=value as an operand is pointed to -i") {
  CHECK(parse_problem({"run", "deploy", "target=prod"}) ==
        "unexpected argument 'target=prod'; to set an input, put -i before it");
  CHECK(parse_problem({"run", "deploy", "prod"}) ==
        "unexpected argument 'prod'; words that are to be passed on go after --");
  CHECK(parse_problem({"show", "a", "b=c"}) == "unexpected argument 'b=c'");
}

TEST_CASE("a subcommand neither offers nor accepts the filters that it has no use for") {
  const Command root = root_command();
  const CommandPath show = parse_line(root, TypedWords{"deliveries", "show"}).path;
  CHECK(show.options().size() == root.options.size());
  CHECK(parse_problem({"deliveries", "show", "1", "--flow", "f"}) ==
        "--flow does not apply to 'flowctl deliveries show'");
  CHECK(parse_problem({"deliveries", "-n", "2", "replay"}) ==
        "--limit does not apply to 'flowctl deliveries replay'");
  CHECK(parse_typed({"deliveries", "replay", "--flow", "f"}).text("--flow") == "f");
}

}  // namespace flow

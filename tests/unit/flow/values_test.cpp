#include "shared/flow/inputs.hpp"
#include "shared/flow/reference.hpp"
#include "tests/unit/flow/loading.hpp"

namespace flow {
namespace {

Json resolved(const Flow& flow, const Json& given, const Json& texts, UnknownInputs unknown) {
  return resolve_input(flow, given, texts, unknown).parse();
}

Json resolved_for_child(const Flow& flow, const Json& given) {
  return resolve_child_input(flow, given).parse();
}

class SampleScope : public Scope {
 public:
  Json given = Json::parse(R"({"n": 3, "list": [1, {"a.b": true}], "none": null,
                               "hostile": "${{ run.id }} `x`"})");

  JsonText data(const Reference& reference) override {
    if (reference.root == Reference::Root::kItem) return follow_path(given["list"], reference);
    const bool known = reference.root == Reference::Root::kInput || reference.name == "größe" ||
                       reference.name == "my step";
    return follow_path(known ? given : given["none"], reference);
  }
  std::optional<std::string> variable(std::string_view name) override {
    if (name == "EMPTY") return "";
    return name == "N" ? std::optional<std::string>("3${{ run.id }}") : std::nullopt;
  }
  std::string run_id() override { return "r1"; }
};

TEST_CASE("References in text give text, once") {
  SampleScope scope;
  CHECK(render_text("$${{input.n}}-${{ run.id }}-${{ input.none }}-${{ item }}}", scope) ==
        R"($3-r1--[1,{"a.b":true}]})");
  CHECK(render_text("<${{ input.hostile }}>", scope) == "<${{ run.id }} `x`>");
  CHECK(render_text("${{ '${{' }} run.id }}", scope) == "${{ run.id }}");
  CHECK(render_text("${{ steps.größe.output.list.0 }} ${{ steps['my step'].output.n }}", scope) ==
        "1 3");
}

TEST_CASE("A variable is text, and one that is not set is named") {
  SampleScope scope;
  CHECK(render_text("${{ env.N }}:${{ env['EMPTY'] }}:$N", scope) == "3${{ run.id }}::$N");
  CHECK(render_data("${{ env.EMPTY }}", scope).parse() == "");
  CHECK(error_from([&] {
          render_text("a${{ env.GONE }}", scope);
        }).starts_with("${{ env.GONE }} refers to nothing: the variable GONE is not set"));
}

TEST_CASE("Quoted text stands for itself") {
  SampleScope scope;
  CHECK(render_text("${{ '$HOME' }}/${{'~'}} ${{ '${PATH}} ${{ a }}' }}", scope) ==
        "$HOME/~ ${PATH}} ${{ a }}");
  CHECK_THROWS_AS(render_text("${{ 'a }}", scope), Error);
}

TEST_CASE("A whole reference in data keeps its type") {
  SampleScope scope;
  const Json data{{"a", "${{ input.n }}"},
                  {"b", {" ${{ input.n }}", "${{ item[1]['a.b'] }}", 4}},
                  {"c", "${{ input.hostile }}"}};
  CHECK(render_data(data, scope).parse() ==
        Json{{"a", 3}, {"b", {" 3", true, 4}}, {"c", "${{ run.id }} `x`"}});
}

TEST_CASE("Only a step with no success is null all the way down") {
  SampleScope scope;
  CHECK(render_data("${{ steps.skipped.output.a.b }}", scope).is_null());
  for (const std::string path :
       {"input.x", "input.none.a", "input.n.a", "item[2]", "item.-1", "steps.größe.output.x"}) {
    const std::string written = "${{ " + path + " }}";
    CHECK(error_from([&] {
            render_text(written, scope);
          }).starts_with(written + " refers to nothing"));
  }
}

TEST_CASE("References cannot multiply a value without bound") {
  SampleScope scope;
  scope.given["big"] = std::string(8 << 20, 'x');
  CHECK(mentions(error_from([&] { render_text(repeated("${{ input.big }}", 999), scope); }),
                 "128 MiB"));
}

FlowPtr flow_with_inputs() {
  return load_flow(
      "inputs:\n  s: {required: true}\n  i: {type: integer, default: 7}\n"
      "  n: {type: number}\n  b: {type: boolean}\n  a: {type: array}\n"
      "  e: {enum: [x, y]}\nsteps: [{run: x}]",
      "f.yaml");
}

TEST_CASE("Texts are read as the declared types, over the given object and the defaults") {
  const Json texts{{"s", "010"}, {"n", "1.50"}, {"b", "false"}, {"a", "[1,]"}};
  CHECK(resolved(*flow_with_inputs(), {{"s", "old"}}, texts, UnknownInputs::kRefuse).dump() ==
        R"({"a":[1],"b":false,"e":null,"i":7,"n":1.5,"s":"010"})");
  CHECK(resolved(*flow_with_inputs(), {{"s", ""}, {"i", 3.0}}, {}, UnknownInputs::kRefuse)["i"]
            .dump() == "3");
}

TEST_CASE("Every wrong input is named") {
  try {
    resolved(*flow_with_inputs(), {{"i", "3"}, {"e", "z"}, {"ss", 1}}, {{"n", "nan"}, {"b", "yes"}},
             UnknownInputs::kRefuse);
    FAIL("it was accepted");
  } catch (const Error& error) {
    CHECK(error.code() == "invalid_input");
    CHECK(error.details().at("fields") ==
          Json{{"b", R"(must be a boolean (true or false), not "yes")"},
               {"e", R"(must be one of ["x","y"], not "z")"},
               {"i", R"(must be an integer, not "3")"},
               {"n", R"(must be a number, not "nan")"},
               {"s", "is required"},
               {"ss", "is not declared by f; did you mean 's'?"}});
  }
}

TEST_CASE("A wrong value for a secret input is not quoted") {
  const FlowPtr flow = load_flow(
      "inputs: {pin: {type: integer, secret: true}, keys: {type: object, secret: true}}\n"
      "steps: [{run: x}]",
      "f");
  const Json texts{{"pin", "hunter2"}, {"keys", "{hunter2"}};
  CHECK(error_from([&] { resolved(*flow, {}, texts, UnknownInputs::kRefuse); }) ==
        "Input 'keys' must be an object (JSON, as in {\"a\": 1}), not the string given\n"
        "Input 'pin' must be an integer, not the string given");
}

TEST_CASE("Undeclared input is kept for a payload, and for a flow that declares none") {
  CHECK(resolved(*flow_with_inputs(), {{"s", ""}, {"x", 1}}, {}, UnknownInputs::kKeep)["x"] == 1);
  const FlowPtr open = load_flow("steps: [{run: x}]", "f");
  CHECK(resolved(*open, {{"x", 1}}, {{"y", "2"}}, UnknownInputs::kRefuse) ==
        Json{{"x", 1}, {"y", "2"}});
  CHECK_THROWS_AS(resolved(*open, Json::array(), {}, UnknownInputs::kKeep), Error);
  const Json large{{"x", std::string(kMaxInputBytes, 'x')}};
  CHECK(mentions(error_from([&] { resolved(*open, large, {}, UnknownInputs::kKeep); }), "8 MiB"));
}

TEST_CASE("A child takes scalars as the types that it declares") {
  const Json input =
      resolved_for_child(*flow_with_inputs(), {{"s", 3.9}, {"i", "12"}, {"b", "true"}});
  CHECK(input.dump() == R"({"a":null,"b":true,"e":null,"i":12,"n":null,"s":"3.9"})");
  CHECK_THROWS_AS(resolved_for_child(*flow_with_inputs(), {{"s", ""}, {"i", "x"}}), Error);
}

TEST_CASE("An input's variable") {
  CHECK(input_variable("dry-run.2") == "INPUT_DRY_RUN_2");
  CHECK(input_variable("名前") == "INPUT_名前");
}

}  // namespace
}  // namespace flow

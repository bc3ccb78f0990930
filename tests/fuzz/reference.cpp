#include "shared/flow/reference.hpp"

#include "shared/base/json.hpp"
#include "tests/fuzz/target.hpp"

namespace flow {
namespace {

class FuzzScope : public Scope {
 public:
  const Json& input() override { return data_; }
  const Json& item() override { return data_["b"]; }
  std::optional<std::string> variable(std::string_view name) override {
    return name == "a" ? std::optional<std::string>("${{ env.a }}") : std::nullopt;
  }
  std::string run_id() override { return "r"; }
  const Json& step_output(std::string_view step) override {
    return step == "a" ? data_ : data_["c"];
  }

 private:
  Json data_ = Json::parse(R"({"a": "${{ run.id }}", "b": [1, {"a": 2.5}], "c": null})");
};

}  // namespace

void fuzz_one(std::string_view bytes) {
  FuzzScope scope;
  const auto text = unless_refused([&] { return render_text(bytes, scope); });
  const auto data = unless_refused([&] { return json_as_text(render_data(bytes, scope)); });
  expect(text == data, "text and data render alike");
  expect(text == bytes || bytes.contains("${{"), "plain text is unchanged");
}

}  // namespace flow

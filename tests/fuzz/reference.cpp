#include "shared/flow/reference.hpp"

#include "shared/base/json.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "tests/fuzz/target.hpp"

namespace flow {
namespace {

class FuzzScope : public Scope {
 public:
  JsonText data(const Reference& reference) override {
    if (reference.root == Reference::Root::kItem) return follow_path(data_["b"], reference);
    const bool known = reference.root == Reference::Root::kInput || reference.name == "a";
    return follow_path(known ? data_ : data_["c"], reference);
  }
  std::optional<std::string> variable(std::string_view name) override {
    return name == "a" ? std::optional<std::string>("${{ env.a }}") : std::nullopt;
  }
  std::string run_id() override { return "r"; }

 private:
  Json data_ = Json::parse(R"({"a": "${{ run.id }}", "b": [1, {"a": 2.5}], "c": null})");
};

}  // namespace

void fuzz_one(std::string_view bytes) {
  if (find_invalid_utf8(bytes) != std::string_view::npos) return;  // No flow holds such text.
  FuzzScope scope;
  const auto text = unless_refused([&] { return render_text(bytes, scope); });
  const auto data = unless_refused([&] { return render_data(bytes, scope).as_text(); });
  expect(text == data, "text and data render alike");
  expect(text == bytes || bytes.contains("${{"), "plain text is unchanged");
}

}  // namespace flow

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>

#include "shared/flow/syntax/builder.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

/// Hands the text to yaml-cpp, which queues every token of a bracketed value before it reports the
/// first. No budget on events can bound that, so this bounds how far it reads ahead of them. It
/// also bounds the events, lower than for JSON: the library would take seconds to reach that limit.
class MeteredYamlInput : public std::streambuf {
 public:
  explicit MeteredYamlInput(SourceFile& source) : source_(source) {}

  void note_event(std::size_t offset) {
    constexpr std::size_t kMostEvents = 400'000;
    marks_ahead_ = 0;
    if (++events_ <= kMostEvents) return;
    source_.abandon(offset,
                    "this passes the limit of 400000 keys and values for YAML; split the flow up, "
                    "or write it as JSON");
  }

 protected:
  int_type underflow() override {
    constexpr std::size_t kChunkBytes = 4096;
    constexpr std::ptrdiff_t kMostMarksAhead = 600'000;
    if (read_ == source_.text().size()) return traits_type::eof();
    chunk_.assign(source_.text(), read_, kChunkBytes);
    marks_ahead_ += std::ranges::count_if(
        chunk_, [](char mark) { return std::string_view("[{,:?&*!\"'").contains(mark); });
    if (marks_ahead_ > kMostMarksAhead) {
      source_.abandon(read_,
                      "this YAML value passes the limit of 600000 brackets, commas and other "
                      "marks; write it as an indented block, or the whole file as JSON");
    }
    read_ += chunk_.size();
    setg(chunk_.data(), chunk_.data(), chunk_.data() + chunk_.size());
    return traits_type::to_int_type(chunk_.front());
  }

 private:
  SourceFile& source_;
  std::string chunk_;
  std::size_t read_ = 0;
  std::ptrdiff_t marks_ahead_ = 0;
  std::size_t events_ = 0;
};

std::size_t offset_of(const YAML::Mark& mark) {
  return static_cast<std::size_t>(std::max(mark.pos, 0));
}

/// yaml-cpp lets such a value take the rest of the file, limits and all, without a word.
bool leaves_quote_open(std::string_view written) {
  if (!written.starts_with('"') && !written.starts_with('\'')) return false;
  const std::string_view escape = written[0] == '"' ? "\\" : "''";
  for (std::size_t at = 1; at < written.size(); ++at) {
    if (written.substr(at).starts_with(escape)) {
      ++at;
    } else if (written[at] == written[0]) {
      return false;
    }
  }
  return true;
}

class YamlSyntaxHandler : public YAML::EventHandler {
 public:
  YamlSyntaxHandler(SourceFile& source, MeteredYamlInput& input)
      : source_(source), input_(input), builder_(source) {}

  [[nodiscard]] const SyntaxNode* root() const { return builder_.root(); }

  void OnDocumentStart(const YAML::Mark& mark) override { last_offset_ = offset_of(mark); }
  void OnDocumentEnd() override {}

  // The library drops a null's spelling, and places an empty value at whatever follows it.
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::string_view rest = text_from(offset_of(mark));
    const std::string_view word = rest.substr(0, rest.substr(0, 5).find_first_of(" \t\n,:]}"));
    const bool spelt = word == "~" || word == "null" || word == "Null" || word == "NULL";
    const bool is_key = spelt && rest.substr(word.size()).starts_with(':');
    if (spelt && is_key == builder_.expects_key()) {
      builder_.scalar(Kind::kNull, reach(mark), std::string(word), anchor);
    } else {
      builder_.scalar(Kind::kNull, last_offset_, "", anchor);
    }
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    builder_.alias(reach(mark), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const std::size_t offset = reach(mark);
    if (tag != "tag:yaml.org,2002:str") refuse_tag(offset, tag);
    if (tag != "?" && leaves_quote_open(written_at(offset))) {
      source_.abandon(offset, "this quote is never closed; end the value with another");
    }
    if (find_invalid_utf8(value) != std::string::npos) {
      source_.abandon(offset, R"(write the escapes \_ and \N as \u00A0 and \u0085)");
    }
    builder_.scalar(tag == "?" ? Kind::kPlain : Kind::kString, offset, value, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    refuse_tag(reach(mark), tag);
    builder_.open(Kind::kList, last_offset_, anchor);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    refuse_tag(reach(mark), tag);
    builder_.open(Kind::kMap, last_offset_, anchor);
  }

  void OnSequenceEnd() override { builder_.close(); }
  void OnMapEnd() override { builder_.close(); }

 private:
  using Kind = SyntaxNode::Kind;

  [[nodiscard]] std::string_view text_from(std::size_t offset) const {
    return std::string_view(source_.text()).substr(std::min(offset, source_.text().size()));
  }

  std::size_t reach(const YAML::Mark& mark) {
    input_.note_event(offset_of(mark));
    return last_offset_ = offset_of(mark);
  }

  /// A node's source, from past its anchor.
  [[nodiscard]] std::string_view written_at(std::size_t offset) const {
    const std::string_view written = text_from(offset);
    if (!written.starts_with('&') && !written.starts_with("!!str ")) return written;
    const std::size_t start = written.find_first_not_of(" \t\n", written.find_first_of(" \t\n"));
    return written.substr(std::min(start, written.size()));
  }

  /// YAML reads `if: ! test -f x` as a tag and then the opposite test. Quoted text has the tag "!"
  /// as well, so only the source tells the two apart.
  void refuse_tag(std::size_t offset, const std::string& tag) {
    if (tag == "?" || (tag == "!" && !written_at(offset).starts_with('!'))) return;
    source_.report(offset,
                   "YAML takes a leading ! for a tag and drops it; put the value in quotes");
  }

  SourceFile& source_;
  MeteredYamlInput& input_;
  SyntaxBuilder builder_;
  std::size_t last_offset_ = 0;
};

std::string_view yaml_remedy(std::string_view text, std::size_t offset, std::string_view reason) {
  offset = std::min(offset, text.size());
  const std::size_t start = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
  const std::string_view line = text.substr(start, text.find('\n', offset) - start);
  const auto has = [](std::string_view whole, std::string_view part) {
    return whole.contains(part);
  };
  if (has(line.substr(0, line.find_first_not_of(" \t")), "\t"))
    return "indent with spaces, not tabs";
  if (has(reason, "in scalar")) return "a quote above is never closed";
  // A key that ran on from the line above is noticed only on this one.
  const std::size_t above = start < 2 ? 0 : text.rfind('\n', start - 2) + 1;
  if (has(text.substr(above, start - above + line.size()), kNoBreakSpace)) {
    return "replace the no-break space (U+00A0) on this line or the one above with a plain space";
  }
  if (has(reason, "escape")) return "use single quotes, in which a backslash is plain text";
  if (has(reason, "anchor"))
    return "define the anchor first, or quote a value that starts with * or &";
  if (has(line, "${{")) return "put quotes around a value that holds ${{ }}";
  // yaml-cpp ends an unquoted value in brackets at a question mark, which YAML itself allows.
  if (text.substr(offset).starts_with('?') && (has(reason, "flow") || has(reason, "token"))) {
    return "inside { } or [ ], put quotes around a value that holds a ?";
  }
  if (has(line, "if: [") || has(line, "if: \"")) return "put the whole test in single quotes";
  return "check the indentation and brackets, and quote a value that holds ': ' or starts with a "
         "symbol";
}

}  // namespace

const SyntaxNode& parse_yaml_syntax(SourceFile& source) {
  MeteredYamlInput input(source);
  std::istream stream(&input);
  try {
    YAML::Parser parser(stream);
    YamlSyntaxHandler first(source, input);
    YamlSyntaxHandler second(source, input);
    if (!parser.HandleNextDocument(first)) return source.add_node(SyntaxNode::Kind::kNull, 0);
    // A closing `---` with nothing after it is harmless.
    if (parser.HandleNextDocument(second) && (!second.root()->is_null() || parser)) {
      source.report(*second.root(),
                    "a second YAML document starts here; check the indentation, and keep one flow "
                    "in each file");
    }
    return *first.root();
  } catch (const YAML::Exception& error) {
    const std::size_t offset = offset_of(error.mark);
    const bool printable = find_invalid_utf8(error.msg) == std::string::npos;
    std::string message = "this is not valid YAML: ";
    message += printable ? excerpt(error.msg) : "unknown escape character";
    source.abandon(offset,
                   message.append("; ").append(yaml_remedy(source.text(), offset, error.msg)));
  }
}

}  // namespace flow

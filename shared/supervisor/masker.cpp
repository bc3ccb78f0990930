#include "shared/supervisor/masker.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace flow {
namespace {

/// Encoders of base64 break their lines after 60, 64 or 76 characters.
constexpr std::size_t kNarrowestBase64Line = 60;

/// A table, as comparisons would be mispredicted all through base64 text.
constexpr auto kIsBase64 = [] {
  std::array<bool, 256> table{};
  for (const unsigned char byte :
       std::string_view("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_")) {
    table[byte] = true;
  }
  return table;
}();

bool is_base64_character(char byte) { return kIsBase64[static_cast<unsigned char>(byte)]; }

}  // namespace

/// An Aho-Corasick automaton. Its trie is sparse, so that memory is linear in the secrets, and a
/// table of their first bytes lets most text pass it by.
class SecretMatcher {
 public:
  using State = std::uint32_t;
  static constexpr State kRoot = 0;

  /// Every state keeps its meaning.
  void add(const std::vector<std::string>& patterns) {
    for (const std::string& pattern : patterns) {
      insert(pattern);
      prefix_ = std::min(prefix_, pattern.size());
      std::uint64_t& word = first_words_.emplace_back();
      std::memcpy(&word, pattern.data(), std::min(pattern.size(), sizeof word));
    }
    prefix_mask_ = 0;
    std::memset(&prefix_mask_, 0xFF, prefix_);
    for (const std::uint64_t word : first_words_) may_start_[slot_of(word & prefix_mask_)] = true;
    link_suffixes();
  }

  /// Passes over text in which no secret starts. The bytes before `at` have led to `state`; gives
  /// the next byte to read, which is always there, and updates the state to match.
  [[nodiscard]] std::size_t skip(std::string_view bytes, std::size_t at, State& state) const {
    // Text in the secrets' own alphabet seldom leads back to the root, so a shallow state is
    // judged too, from where it began. It is too short to hold a secret.
    const std::size_t depth = nodes_[state].depth;
    if (depth >= prefix_ || depth > at) return at;
    const std::size_t first = at - depth;
    const std::uint64_t mask = prefix_mask_;
    std::size_t start = first;
    for (std::uint64_t word = 0; start + sizeof word < bytes.size(); ++start) {
      std::memcpy(&word, bytes.data() + start, sizeof word);
      if (may_start_[slot_of(word & mask)]) break;
    }
    if (start == first) return at;
    state = kRoot;
    return start;
  }

  [[nodiscard]] State step(State state, char byte) const {
    for (;; state = nodes_[state].suffix) {
      const State next = child_of(state, byte);
      if (next != kRoot || state == kRoot) return next;
    }
  }

  /// The length of the longest secret that ends here, or zero.
  [[nodiscard]] std::size_t match_length(State state) const { return nodes_[state].match; }

  /// How many of the latest bytes may yet turn out to begin a secret.
  [[nodiscard]] std::size_t undecided(State state) const {
    while (state != kRoot && nodes_[state].child == kRoot) state = nodes_[state].suffix;
    return nodes_[state].depth;
  }

 private:
  struct Node {
    std::uint64_t child_bits = 0;  ///< Most bytes lead nowhere, which this shows without a search.
    State child = kRoot;
    State sibling = kRoot;
    State suffix = kRoot;
    std::uint32_t depth = 0;
    std::uint32_t match = 0;
    char byte = 0;
  };

  static std::uint64_t bit_of(char byte) { return std::uint64_t{1} << (byte & 63); }

  static constexpr int kSlotBits = 15;
  static std::size_t slot_of(std::uint64_t word) {
    return (word * 0x9E3779B97F4A7C15U) >> (64 - kSlotBits);
  }

  [[nodiscard]] State child_of(State state, char byte) const {
    if (state == kRoot) return first_[static_cast<unsigned char>(byte)];
    if ((nodes_[state].child_bits & bit_of(byte)) == 0) return kRoot;
    State child = nodes_[state].child;
    while (child != kRoot && nodes_[child].byte != byte) child = nodes_[child].sibling;
    return child;
  }

  void insert(std::string_view pattern) {
    State state = kRoot;
    for (const char byte : pattern) {
      State next = child_of(state, byte);
      if (next == kRoot) {
        next = static_cast<State>(nodes_.size());
        nodes_.push_back(
            {.sibling = nodes_[state].child, .depth = nodes_[state].depth + 1, .byte = byte});
        nodes_[state].child = next;
        nodes_[state].child_bits |= bit_of(byte);
        if (state == kRoot) first_[static_cast<unsigned char>(byte)] = next;
      }
      state = next;
    }
    nodes_[state].match = nodes_[state].depth;
  }

  void link_suffixes() {
    std::vector<State> by_depth{kRoot};
    for (std::size_t done = 0; done < by_depth.size(); ++done) {
      const State parent = by_depth[done];
      for (State state = nodes_[parent].child; state != kRoot; state = nodes_[state].sibling) {
        Node& node = nodes_[state];
        if (parent != kRoot) node.suffix = step(nodes_[parent].suffix, node.byte);
        node.match = std::max(node.match, nodes_[node.suffix].match);
        by_depth.push_back(state);
      }
    }
  }

  std::vector<Node> nodes_{Node{}};
  std::array<State, 256> first_{};
  std::vector<std::uint64_t> first_words_;  ///< Of each pattern.
  std::array<bool, std::size_t{1} << kSlotBits> may_start_{};
  std::size_t prefix_ = sizeof(std::uint64_t);  ///< How many first bytes the table goes by.
  std::uint64_t prefix_mask_ = 0;
};

void Masker::add(const std::vector<std::string>& secrets) {
  std::vector<std::string> patterns;
  for (const std::string& secret : secrets) {
    for (std::string& form : secret_forms(secret)) patterns.push_back(std::move(form));
  }
  if (patterns.empty()) return;
  auto matcher =
      matcher_ ? std::make_shared<SecretMatcher>(*matcher_) : std::make_shared<SecretMatcher>();
  matcher->add(patterns);
  matcher_ = std::move(matcher);
}

void Masker::feed(std::string_view bytes, std::string& out) {
  if (!matcher_) {
    out += bytes;
    return;
  }
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t line_break = find_base64_break(bytes, at);
    scan(bytes.substr(at, line_break - at), position_ + at);
    if (line_break < bytes.size()) pass_base64_break(bytes[line_break], position_ + line_break);
    at = line_break + 1;
  }
  const std::uint64_t end = position_ + bytes.size();
  const std::uint64_t settled = start_of(matcher_->undecided(state_), end);
  const std::size_t undecided = end - settled;
  emit_until(settled, bytes, out);
  passed_breaks_.erase(passed_breaks_.begin(), std::ranges::lower_bound(passed_breaks_, settled));
  const std::size_t fresh = std::min(undecided, bytes.size());
  held_.erase(0, held_.size() - (undecided - fresh));
  held_ += bytes.substr(bytes.size() - fresh);
  position_ += bytes.size();
}

void Masker::finish(std::string& out) {
  emit_until(position_, {}, out);
  held_.clear();
  passed_breaks_.clear();
  base64_run_ = 0;
  state_ = SecretMatcher::kRoot;
}

std::string Masker::mask(std::string_view text) {
  std::string out;
  feed(text, out);
  finish(out);
  return out;
}

void Masker::scan(std::string_view bytes, std::uint64_t position) {
  const SecretMatcher& matcher = *matcher_;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    at = matcher.skip(bytes, at, state_);
    state_ = matcher.step(state_, bytes[at]);
    if (const std::size_t length = matcher.match_length(state_); length != 0) {
      note_match({start_of(length, position + at + 1), position + at + 1});
    }
  }
}

std::size_t Masker::find_base64_break(std::string_view bytes, std::size_t at) {
  while (at < bytes.size()) {
    if (base64_run_ < kNarrowestBase64Line) {
      // Backwards from where a full line would end, so that most of other text is never looked at.
      const std::size_t end = std::min(bytes.size(), at + kNarrowestBase64Line - base64_run_);
      std::size_t start = end;
      while (start > at && is_base64_character(bytes[start - 1])) --start;
      base64_run_ = (start == at ? base64_run_ : 0) + end - start;
      at = end;
      continue;
    }
    const std::size_t from = at;
    while (at < bytes.size() && is_base64_character(bytes[at])) ++at;
    after_return_ = after_return_ && at == from;
    if (at == bytes.size()) break;
    const char byte = bytes[at];
    const bool is_break = byte == '\n' || (byte == '\r' && !after_return_);
    after_return_ = is_break && byte == '\r';
    if (!after_return_) base64_run_ = 0;
    if (is_break) break;
    ++at;
  }
  return at;
}

void Masker::pass_base64_break(char byte, std::uint64_t position) {
  if (matcher_->step(state_, byte) != SecretMatcher::kRoot) {
    scan({&byte, 1}, position);  // It belongs to a secret of several lines.
  } else {
    passed_breaks_.push_back(position);
  }
}

std::uint64_t Masker::start_of(std::size_t length, std::uint64_t end) const {
  std::uint64_t start = end - length;
  for (auto each = passed_breaks_.rbegin(); each != passed_breaks_.rend() && *each >= start;
       ++each) {
    --start;
  }
  return start;
}

void Masker::note_match(Span match) {
  while (!matches_.empty() && matches_.back().end > match.begin) {
    match.begin = std::min(match.begin, matches_.back().begin);
    matches_.pop_back();
  }
  if (match.begin < emitted_) {
    emitted_ = match.end;  // It overlaps one whose stars are already out.
  } else {
    matches_.push_back(match);
  }
}

void Masker::emit_until(std::uint64_t limit, std::string_view bytes, std::string& out) {
  const auto copy_until = [&](std::uint64_t end) {
    if (const std::uint64_t held_end = std::min(end, position_); emitted_ < held_end) {
      out.append(held_, held_.size() - (position_ - emitted_), held_end - emitted_);
      emitted_ = held_end;
    }
    if (emitted_ < end) {
      out += bytes.substr(emitted_ - position_, end - emitted_);
      emitted_ = end;
    }
  };
  for (; !matches_.empty() && matches_.front().begin < limit; matches_.pop_front()) {
    copy_until(matches_.front().begin);
    out += "***";
    emitted_ = matches_.front().end;
  }
  copy_until(limit);
}

}  // namespace flow

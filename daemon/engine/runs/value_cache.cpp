#include "daemon/engine/runs/value_cache.hpp"

#include <algorithm>
#include <limits>

#include "daemon/store/runs.hpp"
#include "shared/base/bytes.hpp"

namespace flow {

std::optional<Blob> ValueCache::digest_of(const JsonText& input) {
  if (input.text().size() <= kLargeInputBytes) return std::nullopt;
  return Blob{digest(input.text())};
}

void ValueCache::remember_input(const Blob& digest,
                                const std::shared_ptr<const std::string>& text) {
  std::erase_if(inputs_, [](const auto& entry) { return entry.second.expired(); });
  inputs_[digest.bytes] = text;
}

Blob ValueCache::keep_input(Database& db, const JsonText& input) {
  const auto text = input.shared_text();
  const auto known = std::ranges::find_if(inputs_, [&](const auto& entry) {
    const auto other = entry.second.lock();
    return other && (other == text || *other == *text);
  });
  Blob hash{known != inputs_.end() ? known->first : digest(*text)};
  remember_input(hash, text);
  store::keep_large_input(db, hash, *text);
  return hash;
}

JsonText ValueCache::input(Database& db, const Blob& digest) {
  auto text = inputs_[digest.bytes].lock();
  if (!text) {
    text = std::make_shared<const std::string>(store::get_large_input(db, digest));
    remember_input(digest, text);
  }
  return JsonText::stored(std::move(text));
}

JsonText ValueCache::part(const RunId& run, StepKey step, const std::vector<std::string>& path,
                          const std::function<JsonText()>& find) {
  constexpr std::size_t kBytesForAnEntry = 512;
  auto text = parts_.find({run, step, path});
  if (!text) {
    text = find().shared_text();
    parts_.put({run, step, path}, text, kBytesForAnEntry + text->size());
  }
  return JsonText::stored(std::move(text));
}

ValueCache::Items ValueCache::items(const RunId& run, StepKey step,
                                    const std::function<JsonText()>& render) {
  if (Items known = items_.find({run, step})) return known;
  const JsonText list = render();
  const auto found = std::make_shared<const std::vector<JsonText>>(list.elements());
  return items_.put({run, step}, found, list.text().size() + found->size() * sizeof(JsonText));
}

std::size_t ValueCache::parts_read(const RunId& run, StepKey step) {
  const auto count = parts_read_.find({run, step});
  return count ? *count : 0;
}

void ValueCache::note_parts_read(const RunId& run, StepKey step, std::size_t count) {
  parts_read_.put({run, step}, std::make_shared<const std::size_t>(count), 1);
}

void ValueCache::forget(const RunId& run) {
  constexpr StepKey kPastAll{std::numeric_limits<std::int64_t>::max()};
  parts_.erase_between({run, {}, {}}, {run, kPastAll, {}});
  items_.erase_between({run, {}}, {run, kPastAll});
  parts_read_.erase_between({run, {}}, {run, kPastAll});
}

}  // namespace flow

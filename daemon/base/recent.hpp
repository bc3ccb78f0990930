#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>

namespace flow {

/// A cache that drops the least recently used values once their weights pass a bound. The newest
/// few stay whatever they weigh, so that large values used in turn do not push each other out.
template <typename Key, typename Value>
class Recent {
 public:
  using Pointer = std::shared_ptr<const Value>;

  explicit Recent(std::size_t capacity) : capacity_(capacity) {}

  Pointer find(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  Pointer put(const Key& key, Pointer value, std::size_t weight) {
    erase(key);
    while (entries_.size() >= kAlwaysKept && weight_ + weight > capacity_)
      erase(entries_.back().key);
    entries_.push_front({key, value, weight});
    index_[key] = entries_.begin();
    weight_ += weight;
    return value;
  }

  void erase(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return;
    const auto entry = found->second;
    weight_ -= entry->weight;
    index_.erase(found);
    entries_.erase(entry);
  }

  /// From `first` up to but not including `last`.
  void erase_between(const Key& first, const Key& last) {
    for (auto next = index_.lower_bound(first); next != index_.end() && next->first < last;) {
      erase(Key((next++)->first));
    }
  }

  void clear() { *this = Recent(capacity_); }

 private:
  static constexpr std::size_t kAlwaysKept = 8;

  struct Entry {
    Key key;
    Pointer value;
    std::size_t weight;
  };

  std::size_t capacity_;
  std::size_t weight_ = 0;
  std::list<Entry> entries_;
  std::map<Key, typename std::list<Entry>::iterator> index_;
};

}  // namespace flow

#include "exec/aggregate/code_cache.h"

#include <algorithm>

#include "base/vectorize.h"

namespace trawl {
namespace {

constexpr size_t most_places = size_t{1} << 20U;
constexpr size_t places_per_row = 16;

TRAWL_VECTORIZED void add_digit(const Row* codes, Row weight, size_t size, Row* places) {
  for (size_t i = 0; i < size; ++i) {
    places[i] += codes[i] * weight;
  }
}

// Returns whether all were there.
bool look_up(const GroupId* cached, Rows places, GroupId* groups) {
  // No group that exists has its top bit set.
  GroupId all_bits = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    groups[i] = cached[places[i]];
    all_bits |= groups[i];
  }
  return all_bits != GroupTable::no_group;
}

}  // namespace

void CodeCache::find_or_add(GroupTable& table, const Batch& keys, GroupId* groups) {
  if (!prepare(keys)) {
    table.find_or_add(keys, groups);
    return;
  }
  const Row* first_codes = keys.columns.front().codes();
  places_.clear();
  places_.append({first_codes, keys.size});
  for (size_t i = 1; i < digits_.size(); ++i) {
    if (digits_[i].weight != 0) {
      add_digit(keys.columns[i].codes(), digits_[i].weight, keys.size, places_.data());
    }
  }
  if (!look_up(groups_.data(), places_, groups)) {
    find_missing(table, keys, groups);
  }
}

void CodeCache::clear() {
  digits_.clear();
  groups_.clear();
  rows_seen_ = 0;
}

bool CodeCache::prepare(const Batch& keys) {
  if (keys.columns.empty() || !std::ranges::all_of(keys.columns, &Vector::is_dictionary)) {
    return false;
  }
  std::vector<Digit> digits;
  digits.reserve(keys.columns.size());
  size_t places = 1;
  for (const Vector& key : keys.columns) {
    const auto sharer = static_cast<size_t>(
        std::ranges::find(keys.columns, key.codes(), &Vector::codes) - keys.columns.begin());
    const bool is_first = sharer == digits.size();
    digits.push_back({key.dictionary(), is_first ? static_cast<Row>(places) : 0, sharer});
    places *= is_first ? key.dictionary()->size() : 1;
    if (places > most_places) {
      return false;
    }
  }
  if (digits != digits_) {
    clear();
    digits_ = std::move(digits);
  }
  rows_seen_ += keys.size;
  if (groups_.empty() && places <= places_per_row * rows_seen_) {
    groups_.assign(places, GroupTable::no_group);
  }
  return !groups_.empty();
}

void CodeCache::find_missing(GroupTable& table, const Batch& keys, GroupId* groups) {
  Array<Row> firsts(keys.size);
  size_t count = 0;
  for (Row row = 0; row < keys.size; ++row) {
    if (groups[row] == GroupTable::no_group) {
      GroupId& cached = groups_[places_[row]];
      firsts[count] = row;
      count += cached == GroupTable::no_group ? 1 : 0;
      // Any other value keeps the combination's later rows out.
      cached = 0;
    }
  }
  table.find_or_add(keys.take(firsts.first(count)), groups);
  for (size_t i = 0; i < count; ++i) {
    groups_[places_[firsts[i]]] = groups[i];
  }
  look_up(groups_.data(), places_, groups);
}

}  // namespace trawl

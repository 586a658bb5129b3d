#include "exec/join/key_filter.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/vectorize.h"
#include "column/hashing.h"
#include "column/selection.h"
#include "exec/join/bitmap_lookup.h"
#include "exec/join/integer_span.h"
#include "exec/join/row_set.h"
#include "plan/key_list_filter.h"

namespace trawl::join {
namespace {

// A filter that passes more than this share of the rows is not worth testing.
constexpr double max_pass_rate = 0.7;
// Beyond these many bits a filter leaves the cache, and is no faster than the join itself.
constexpr uint64_t max_filter_bits = uint64_t{1} << 27U;
constexpr uint64_t bloom_bits_per_key = 16;
// More keys than this take longer to list than a source could save by looking them up.
constexpr size_t max_listed_keys = 512;

// Sets bits from several threads. Sorted and repeated keys need few atomic operations.
class BitSetter {
 public:
  explicit BitSetter(uint32_t* words) : words_(words) {}
  BitSetter(const BitSetter&) = delete;
  BitSetter& operator=(const BitSetter&) = delete;
  ~BitSetter() { flush(); }

  void set(size_t word, uint32_t bits) {
    if (word != word_) {
      flush();
      word_ = word;
      bits_ = 0;
    }
    bits_ |= bits;
  }

 private:
  void flush() const {
    const std::atomic_ref word(words_[word_]);
    if ((bits_ & ~word.load(std::memory_order_relaxed)) != 0) {
      word.fetch_or(bits_, std::memory_order_relaxed);
    }
  }

  uint32_t* words_;
  size_t word_ = 0;
  uint32_t bits_ = 0;
};

// What the two filters share: NULLs and bounds.
class KeyFilter : public KeyListFilter {
 public:
  KeyFilter(const Vector& keys, ValueRange bounds, NullKeys nulls)
      : bounds_(std::move(bounds)), nulls_(nulls) {
    if (keys.size() <= max_listed_keys && nulls != NullKeys::Pass) {
      for (size_t row = 0; row < keys.size(); ++row) {
        listed_keys_.push_back(keys.value(row));
      }
    }
  }

  std::span<const Value> listed_keys() const final { return listed_keys_; }

  size_t select(const Vector& values, Row* selected) const final {
    const size_t size = values.size();
    Array<uint8_t> mask(size);
    test(values, mask.data());
    if (values.may_have_nulls()) {
      Array<uint8_t> validity(size);
      read_validity(values, validity.data());
      const uint8_t null_passes = nulls_ == NullKeys::Pass ? 1 : 0;
      std::ranges::transform(mask, validity, mask.data(), [=](uint8_t passes, uint8_t valid) {
        return valid != 0 ? passes : null_passes;
      });
    }
    return select_set(mask.data(), size, selected);
  }

  bool may_pass(const ValueRange& range) const final {
    if (range.may_have_nulls && nulls_ == NullKeys::Pass) {
      return true;
    }
    const auto is_below = [](const Value& a, const Value& b) {
      return !a.is_null() && !b.is_null() && compare_values(a, b) < 0;
    };
    return range.may_have_values && bounds_.may_have_values && !is_below(range.max, bounds_.min) &&
           !is_below(bounds_.max, range.min) && has_key_within(range);
  }

 protected:
  // Writes a byte for each row. Those of NULL rows mean nothing.
  virtual void test(const Vector& values, uint8_t* mask) const = 0;
  // `range` overlaps the bounds.
  virtual bool has_key_within(const ValueRange& /*range*/) const { return true; }

 private:
  ValueRange bounds_;
  NullKeys nulls_;
  std::vector<Value> listed_keys_;
};

template <class T>
void set_key_bits(const Vector& keys, int64_t min, uint32_t* words, const QueryContext& context) {
  for_each_chunk(context, keys.size(), [&](size_t first, size_t count) {
    const T* values = keys.values<T>();
    const uint8_t* validity = keys.validity();
    BitSetter setter(words);
    for (size_t row = first; row < first + count; ++row) {
      if (validity == nullptr || validity[row] != 0) {
        const auto bit = static_cast<uint64_t>(int64_t{values[row]} - min);
        setter.set(bit / 32, 1U << (bit % 32));
      }
    }
  });
}

class BitmapFilter final : public KeyFilter {
 public:
  BitmapFilter(const Vector& keys, IntegerSpan span, ValueRange bounds, NullKeys nulls,
               const QueryContext& context)
      : KeyFilter(keys, std::move(bounds), nulls), span_(span), words_(context.memory) {
    words_.assign((span.size / 32) + 1, 0);
    if (keys.type().physical() == PhysicalType::Int64) {
      set_key_bits<int64_t>(keys, span.min, words_.data(), context);
    } else {
      set_key_bits<int32_t>(keys, span.min, words_.data(), context);
    }
    for (const uint32_t word : words_) {
      key_count_ += static_cast<size_t>(std::popcount(word));
    }
  }

  size_t key_count() const { return key_count_; }
  std::string describe() const override {
    return "bitmap of " + std::to_string(key_count_) + " keys";
  }

 private:
  void test(const Vector& values, uint8_t* mask) const override {
    const Vector flat = values.flatten();
    if (flat.type().physical() == PhysicalType::Int64) {
      test_bitmap({flat.values<int64_t>(), flat.size()}, span_, words_.data(), mask);
    } else {
      test_bitmap({flat.values<int32_t>(), flat.size()}, span_, words_.data(), mask);
    }
  }

  bool has_key_within(const ValueRange& range) const override {
    const auto bit_of = [&](const Value& bound, uint64_t unbounded) {
      return bound.is_null() ? unbounded
                             : static_cast<uint64_t>(std::clamp<Int128>(
                                   bound.as_integer() - span_.min, 0, span_.size - 1));
    };
    const uint64_t first = bit_of(range.min, 0);
    const uint64_t last = bit_of(range.max, span_.size - 1);
    for (uint64_t bit = first; bit <= last; bit = (bit | 31U) + 1) {
      if (const uint32_t rest = words_[bit / 32] >> (bit % 32); rest != 0) {
        return bit + static_cast<uint64_t>(std::countr_zero(rest)) <= last;
      }
    }
    return false;
  }

  IntegerSpan span_;
  Array<uint32_t> words_;
  size_t key_count_ = 0;
};

// All of a key's bits are in one word, so that a test is one load.
uint32_t bloom_bits_of(uint64_t hash) {
  return (1U << (hash & 31U)) | (1U << ((hash >> 5U) & 31U)) | (1U << ((hash >> 10U) & 31U)) |
         (1U << ((hash >> 15U) & 31U));
}

TRAWL_VECTORIZED void test_bloom(std::span<const uint64_t> hashes, const uint32_t* __restrict words,
                                 unsigned shift, uint8_t* __restrict mask) {
  for (size_t row = 0; row < hashes.size(); ++row) {
    mask[row] = (bloom_bits_of(hashes[row]) & ~words[hashes[row] >> shift]) == 0 ? 1 : 0;
  }
}

class BloomFilter final : public KeyFilter {
 public:
  BloomFilter(const Vector& keys, ValueRange bounds, NullKeys nulls, const QueryContext& context)
      : KeyFilter(keys, std::move(bounds), nulls), key_count_(keys.size()), words_(context.memory) {
    words_.assign(std::bit_ceil(std::max<size_t>(keys.size() * bloom_bits_per_key / 32, 256)), 0);
    shift_ = 64 - static_cast<unsigned>(std::countr_zero(words_.size()));
    for_each_chunk(context, keys.size(), [&](size_t first, size_t count) {
      BitSetter setter(words_.data());
      for (const uint64_t hash : hashes_of(keys.slice(first, count))) {
        setter.set(hash >> shift_, bloom_bits_of(hash));
      }
    });
  }

  std::string describe() const override {
    return "Bloom filter of " + std::to_string(key_count_) + " keys";
  }

 private:
  static Array<uint64_t> hashes_of(const Vector& values) {
    Array<uint64_t> hashes(values.size());
    hash_rows({&values, 1}, values.size(), hashes.data());
    return hashes;
  }

  void test(const Vector& values, uint8_t* mask) const override {
    test_bloom(hashes_of(values).first(values.size()), words_.data(), shift_, mask);
  }

  size_t key_count_;
  Array<uint32_t> words_;
  unsigned shift_ = 0;
};

ValueRange bounds_of(const Type& type, IntegerSpan span) {
  if (span.size == 0) {
    return {.may_have_values = false};
  }
  return {Value::integer(type, span.min), Value::integer(type, Int128{span.min} + span.size - 1)};
}

template <class T>
ValueRange bounds_of(const Vector& keys) {
  const T* values = keys.values<T>();
  std::optional<size_t> min;
  std::optional<size_t> max;
  for (size_t row = 0; row < keys.size(); ++row) {
    if (!keys.is_null(row)) {
      min = !min || sql_less(values[row], values[*min]) ? row : min;
      max = !max || sql_less(values[*max], values[row]) ? row : max;
    }
  }
  if (!min || !max) {
    return {.may_have_values = false};
  }
  return {keys.value(*min), keys.value(*max)};
}

// Whether `keys` distinct values are too many of the target's.
bool covers_target(size_t keys, const FilterTarget& target) {
  const std::optional<double> distinct = target.statistics.distinct_values;
  return distinct && static_cast<double>(keys) > max_pass_rate * *distinct;
}

}  // namespace

std::shared_ptr<const RuntimeFilter> make_key_filter(const Vector& keys, NullKeys nulls,
                                                     const FilterTarget& target,
                                                     const QueryContext& context) {
  const Type& type = keys.type();
  // Adding a key costs several times what testing a row does.
  const bool outweighs_target = target.rows && keys.size() > chunk_rows &&
                                static_cast<double>(keys.size()) > *target.rows / 2;
  if (type.is_nested() || type.physical() == PhysicalType::Bool || outweighs_target) {
    return nullptr;
  }
  const std::optional<IntegerSpan> span = integer_span(keys, context);
  // Clearing a bitmap costs about as much for 64 bits as it saves for one row.
  const double affordable_bits = 64 * std::max<double>(keys.size(), target.rows.value_or(0) / 8);
  if (span && span->size <= max_filter_bits && static_cast<double>(span->size) <= affordable_bits) {
    auto filter =
        std::make_shared<BitmapFilter>(keys, *span, bounds_of(type, *span), nulls, context);
    return covers_target(filter->key_count(), target) ? nullptr : filter;
  }
  if (keys.size() * bloom_bits_per_key > max_filter_bits || covers_target(keys.size(), target)) {
    return nullptr;
  }
  ValueRange bounds =
      span ? bounds_of(type, *span)
           : visit_scalar_type(type.physical(), [&]<class T>() { return bounds_of<T>(keys); });
  return std::make_shared<BloomFilter>(keys, std::move(bounds), nulls, context);
}

}  // namespace trawl::join

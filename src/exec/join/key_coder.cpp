#include "exec/join/key_coder.h"

#include <algorithm>

#include "base/vectorize.h"
#include "column/hashing.h"
#include "column/selection.h"

namespace trawl::join {
namespace {

constexpr uint64_t absent = KeyCoder::absent;

template <class T>
TRAWL_VECTORIZED void write_digits(const T* __restrict values, size_t size, IntegerSpan span,
                                   uint64_t* __restrict digits) {
  for (size_t row = 0; row < size; ++row) {
    const uint64_t digit = static_cast<uint64_t>(values[row]) - static_cast<uint64_t>(span.min);
    digits[row] = digit < span.size ? digit : absent;
  }
}

TRAWL_VECTORIZED void replace_nulls(const uint8_t* __restrict validity, size_t size,
                                    uint64_t replacement, uint64_t* __restrict codes) {
  for (size_t row = 0; row < size; ++row) {
    const uint64_t code = codes[row];
    codes[row] = validity[row] != 0 ? code : replacement;
  }
}

TRAWL_VECTORIZED void add_digits(const uint64_t* __restrict digits, size_t size, uint64_t weight,
                                 uint64_t* __restrict codes) {
  for (size_t row = 0; row < size; ++row) {
    const uint64_t sum = codes[row] + (digits[row] * weight);
    codes[row] = sum | (codes[row] == absent ? absent : 0) | (digits[row] == absent ? absent : 0);
  }
}

}  // namespace

KeyCoder::KeyCoder(std::span<const Key> keys, const QueryContext& context) {
  for (const Key& key : keys) {
    ops_.push_back(key.op);
  }
  uint64_t domain = 1;
  for (const Key& key : keys) {
    const std::optional<IntegerSpan> span = integer_span(key.column, context);
    if (!span) {
      return;
    }
    const bool has_null_digit = key.op == CompareOp::NotDistinct && key.column.may_have_nulls();
    digits_.push_back({*span, has_null_digit ? span->size : absent, domain});
    const UInt128 product = (UInt128{span->size} + (has_null_digit ? 1 : 0)) * domain;
    if (product >= absent) {
      return;
    }
    domain = static_cast<uint64_t>(product);
  }
  domain_ = domain;
}

void KeyCoder::encode(std::span<const Vector> keys, size_t size, uint64_t* codes) const {
  if (!domain_) {
    hash(keys, size, codes);
    return;
  }
  if (keys.empty()) {
    std::fill_n(codes, size, 0);
  }
  for (size_t key = 0; key < keys.size(); ++key) {
    const Vector flat = keys[key].flatten();
    if (flat.type().physical() == PhysicalType::Int64) {
      pack<int64_t>(flat, key, codes);
    } else if (flat.type().physical() == PhysicalType::Int32) {
      pack<int32_t>(flat, key, codes);
    } else {
      pack<uint8_t>(flat, key, codes);
    }
  }
}

template <class T>
void KeyCoder::pack(const Vector& flat, size_t key, uint64_t* codes) const {
  const Digit& digit = digits_[key];
  // The first digit has weight 1, and so is written in place.
  Array<uint64_t> later_digits;
  uint64_t* digits = key == 0 ? codes : later_digits.extend(flat.size());
  write_digits(flat.values<T>(), flat.size(), digit.span, digits);
  if (flat.may_have_nulls()) {
    replace_nulls(flat.validity(), flat.size(), digit.null, digits);
  }
  if (key != 0) {
    add_digits(digits, flat.size(), digit.weight, codes);
  }
}

void KeyCoder::hash(std::span<const Vector> keys, size_t size, uint64_t* codes) const {
  hash_rows(keys, size, codes);
  for (size_t row = 0; row < size; ++row) {
    codes[row] = std::min(codes[row], absent - 1);
  }
  for (size_t key = 0; key < keys.size(); ++key) {
    if (ops_[key] == CompareOp::Equal && keys[key].may_have_nulls()) {
      Array<uint8_t> validity(size);
      read_validity(keys[key], validity.data());
      replace_nulls(validity.data(), size, absent, codes);
    }
  }
}

}  // namespace trawl::join

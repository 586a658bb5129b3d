// Reduces a row's keys to one 64-bit code, so that the indexes need know nothing of types.
//
// Integer keys are packed without loss, as the digits of a mixed-radix number whose radixes are the
// spans of the build side's values. Other keys, and integers that do not fit, are hashed.

#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "base/query_context.h"
#include "column/compare.h"
#include "column/vector.h"
#include "exec/join/integer_span.h"

namespace trawl::join {

class KeyCoder {
 public:
  // The code of a row that equals no build row, such as one with a NULL key.
  static constexpr uint64_t absent = std::numeric_limits<uint64_t>::max();

  struct Key {
    // All the build side's values, flat.
    Vector column;
    // Equal or NotDistinct.
    CompareOp op;
  };

  KeyCoder(std::span<const Key> keys, const QueryContext& context);

  // Set if the keys are packed. Then rows with equal codes have equal keys, and the build side's
  // codes are below this. If not, equal codes make equal keys all but certain.
  std::optional<uint64_t> domain() const { return domain_; }

  // `keys` has any encoding.
  void encode(std::span<const Vector> keys, size_t size, uint64_t* codes) const;

 private:
  struct Digit {
    IntegerSpan span;
    // The digit of a NULL, which is `absent` unless NULLs match.
    uint64_t null = absent;
    uint64_t weight = 1;
  };

  template <class T>
  void pack(const Vector& flat, size_t key, uint64_t* codes) const;
  void hash(std::span<const Vector> keys, size_t size, uint64_t* codes) const;

  std::vector<CompareOp> ops_;
  std::vector<Digit> digits_;
  std::optional<uint64_t> domain_;
};

}  // namespace trawl::join

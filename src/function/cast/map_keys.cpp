#include "function/cast/map_keys.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "column/compare.h"

namespace trawl {

bool can_merge_keys(const Type& from, const Type& to) {
  return from.id() == TypeId::Map && to.id() == TypeId::Map &&
         !cast_is_lossless(from.element().fields()[0].type, to.element().fields()[0].type);
}

void require_distinct_keys(Vector& maps, CastFailure failure) {
  const Vector& keys = maps.child().child(0);
  const auto order = [&](Row a, Row b) { return compare_rows(keys, a, keys, b); };
  Array<Row> rows;
  uint8_t* validity = nullptr;
  for (size_t row = 0; row < maps.size(); ++row) {
    if (maps.is_null(row)) {
      continue;
    }
    const ListEntry entry = maps.values<ListEntry>()[row];
    rows.resize(entry.length);
    std::iota(rows.begin(), rows.end(), entry.offset);
    std::ranges::sort(rows, [&](Row a, Row b) { return order(a, b) < 0; });
    const Row* repeated =
        std::ranges::adjacent_find(rows, [&](Row a, Row b) { return order(a, b) == 0; });
    if (repeated == rows.end()) {
      continue;
    }
    if (failure == CastFailure::Raise) {
      throw error(sqlstate::invalid_parameter_value,
                  "the cast to {} gives the key {} more than once", maps.type().to_string(),
                  to_string(keys.value(*repeated)));
    }
    validity = validity != nullptr ? validity : maps.mutable_validity();
    validity[row] = 0;
  }
}

}  // namespace trawl

#include "storage/memory/row_offset.h"

#include <numeric>

namespace trawl {

Schema with_row_offset(Schema schema) {
  schema.fields.push_back({.name = "_row_offset", .type = TypeId::Int64, .nullable = false});
  return schema;
}

Vector row_offsets(uint64_t first, size_t count) {
  Vector offsets = Vector::allocate(TypeId::Int64, count);
  auto* values = offsets.mutable_values<uint64_t>();
  std::iota(values, values + count, first);
  return offsets;
}

}  // namespace trawl

#include "exec/concatenate.h"

#include <algorithm>
#include <cstring>

#include "base/scheduler.h"
#include "column/selection.h"
#include "column/vector_builder.h"

namespace trawl {
namespace {

constexpr size_t rows_per_thread = size_t{1} << 16U;

// Both of these free the parts as they go, so that few rows are held twice.
Vector concatenate_nested(std::vector<Vector> parts, const QueryContext& context) {
  VectorBuilder builder(parts.front().type(), context.memory);
  for (Vector& part : parts) {
    context.cancellation->check();
    builder.append(std::exchange(part, {}));
  }
  return builder.finish();
}

Vector concatenate_scalars(std::vector<Vector> parts, std::span<const size_t> offsets,
                           const QueryContext& context) {
  const Type type = parts.front().type();
  const size_t width = value_size(type.physical());
  const size_t size = offsets.back();
  const bool has_nulls = std::ranges::any_of(parts, &Vector::may_have_nulls);
  Buffer values(size * width, context.memory);
  Array<uint8_t> validity(has_nulls ? size : 0, context.memory);
  auto strings = std::make_shared<std::vector<Owner>>(parts.size());

  parallel_for(context, parts.size(), [&](size_t i) {
    context.cancellation->check();
    const Vector part = std::move(parts[i]);
    std::memcpy(values.data() + (offsets[i] * width), part.values<std::byte>(),
                part.size() * width);
    if (has_nulls) {
      read_validity(part, validity.data() + offsets[i]);
    }
    (*strings)[i] = part.strings();
  });

  Vector result = Vector::wrap(type, size, std::move(values));
  if (has_nulls) {
    result.set_validity(std::move(validity));
  }
  if (type.physical() == PhysicalType::String) {
    result.keep_alive(std::move(strings));
  }
  return result;
}

}  // namespace

Batch concatenate(std::vector<Batch> batches, const QueryContext& context) {
  if (batches.size() == 1) {
    return std::move(batches.front());
  }
  std::vector<size_t> offsets = {0};
  for (const Batch& batch : batches) {
    offsets.push_back(offsets.back() + batch.size);
  }
  Batch result{{}, offsets.back()};
  if (result.size > UINT32_MAX) {
    throw error(sqlstate::limit_exceeded, "cannot sort {} rows: the most is {}", result.size,
                UINT32_MAX);
  }
  QueryContext sized = context;
  sized.threads = std::clamp<size_t>(result.size / rows_per_thread, 1, context.threads);

  for (size_t column = 0; column < batches.front().columns.size(); ++column) {
    std::vector<Vector> parts;
    parts.reserve(batches.size());
    for (Batch& batch : batches) {
      parts.push_back(std::move(batch.columns[column]));
    }
    const bool is_nested = parts.front().type().is_nested();
    result.columns.push_back(is_nested ? concatenate_nested(std::move(parts), sized)
                                       : concatenate_scalars(std::move(parts), offsets, sized));
  }
  return result;
}

}  // namespace trawl

#include "exec/join/build_gate.h"

#include <algorithm>

namespace trawl::join {
namespace {

// Codes and constants grow when they are copied, by what a few rows show.
size_t weight_as_copied(const Batch& rows) {
  const size_t sampled = std::min<size_t>(rows.size, 8);
  size_t weight = rows.size * working_bytes_per_row;
  for (const Vector& column : rows.columns) {
    weight += column.is_flat()
                  ? column.byte_size()
                  : column.slice(0, sampled).flatten().byte_size() * rows.size / sampled;
  }
  return weight;
}

}  // namespace

void BuildGate::weigh(const Batch& rows) {
  const size_t weight = weight_ += weight_as_copied(rows);
  const size_t count = rows_ += rows.size;
  if (weight > space_.part_weight() && space_.is_short(count * working_bytes_per_row)) {
    is_closed_ = true;
  }
}

}  // namespace trawl::join

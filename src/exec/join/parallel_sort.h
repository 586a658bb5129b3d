#pragma once

#include <algorithm>
#include <span>

#include "base/buffer.h"
#include "exec/join/row_set.h"

namespace trawl::join {

// A merge sort of sorted chunks, which can be cancelled between merges.
template <class T, class Less>
void parallel_sort(std::span<T> items, const Less& less, const QueryContext& context) {
  const size_t size = items.size();
  for_each_chunk(context, size, [&](size_t first, size_t count) {
    std::sort(&items[first], &items[first] + count, less);
  });
  if (size <= chunk_rows) {
    return;
  }
  Array<T> spare(size, context.memory);
  T* source = items.data();
  T* target = spare.data();
  for (size_t run = chunk_rows; run < size; run *= 2) {
    parallel_for(context, ceil_divide(size, 2 * run), [&](size_t pair) {
      context.cancellation->check();
      const size_t first = pair * 2 * run;
      T* middle = source + std::min(first + run, size);
      T* last = source + std::min(first + (2 * run), size);
      std::merge(source + first, middle, middle, last, target + first, less);
    });
    std::swap(source, target);
  }
  if (source != items.data()) {
    std::copy_n(source, size, items.data());
  }
}

}  // namespace trawl::join

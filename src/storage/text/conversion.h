// From the text of values to vectors.

#pragma once

#include <functional>
#include <span>

#include "base/query_context.h"
#include "column/vector.h"
#include "storage/text/reading.h"

namespace trawl::text {

// A value's text, in a chunk or among its strings. NULL has no data.
struct Cell {
  std::string_view text() const { return {data, size}; }

  const char* data;
  uint32_t size;
  Row record;
};

// A value that cannot be read as its column is.
struct Misfit {
  static Misfit of(const Cell& cell, const Reading& reading);

  Row record;
  std::string cause;
  std::string hint;
};

// If it returns, the value is NULL.
using OnMisfit = std::function<void(const Misfit&)>;

struct Conversion {
  const ChunkPtr& chunk;
  const TextOptions& options;
  const QueryContext& context;
  const OnMisfit& on_misfit;
};

// Gives a flat vector.
Vector convert_cells(std::span<const Cell> cells, const Reading& reading,
                     const Conversion& conversion);

}  // namespace trawl::text

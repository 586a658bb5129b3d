// Index segments by their names.

#pragma once

#include <string>
#include <string_view>

#include "engine/index_directory.h"

namespace trawl {

struct NamedSegment {
  std::shared_ptr<indexing::IndexStore> store;
  indexing::IndexRecord index;
  indexing::SegmentRecord record;
};

// Throws if no index has one of this name.
NamedSegment find_segment(std::string_view name, const StatementContext& context);

// The view trawl_segments: a row for each segment that can be opened, as it stands for the present
// snapshot of its table.
TableSourcePtr list_segments(const StatementContext& context);

}  // namespace trawl

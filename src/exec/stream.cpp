#include "exec/stream.h"

#include <algorithm>

namespace trawl {

Stream Stream::from(std::shared_ptr<BatchSource> source, std::vector<ColumnId> layout) {
  Stream stream{std::move(layout)};
  stream.pipelines.push_back({std::move(source)});
  return stream;
}

void Stream::add_operator(const std::shared_ptr<Operator>& op) {
  for (Pipeline& pipeline : pipelines) {
    pipeline.steps.push_back({op});
  }
}

void Stream::add_trailing_source(std::shared_ptr<BatchSource> source) {
  pipelines.push_back({std::move(source), PipelineStart::AfterEarlier});
}

size_t Stream::position_of(ColumnId column) const {
  const auto found = std::ranges::find(layout, column);
  check(found != layout.end(), "a stream has the columns that were demanded of it");
  return static_cast<size_t>(found - layout.begin());
}

}  // namespace trawl

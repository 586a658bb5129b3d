#include "exec/join/lone_rows.h"

#include <algorithm>

#include "column/selection.h"
#include "plan/join_kind.h"

namespace trawl::join {
namespace {

Array<uint8_t> mask_of(std::span<const Verdict> verdicts, Verdict wanted) {
  Array<uint8_t> mask(verdicts.size());
  std::ranges::transform(verdicts, mask.data(),
                         [=](Verdict verdict) { return verdict == wanted ? 1 : 0; });
  return mask;
}

Vector make_mark(std::span<const Verdict> verdicts) {
  Vector mark =
      Vector::wrap(TypeId::Boolean, verdicts.size(), mask_of(verdicts, Verdict::True).release());
  if (std::ranges::find(verdicts, Verdict::Unknown) != verdicts.end()) {
    std::ranges::transform(verdicts, mark.mutable_validity(),
                           [](Verdict verdict) { return verdict == Verdict::Unknown ? 0 : 1; });
  }
  return mark;
}

}  // namespace

Batch output_lone_rows(const JoinLayout& layout, const SideLayout& side, Batch outputs,
                       std::span<const Verdict> verdicts) {
  if (has_mark(layout.kind)) {
    outputs.columns.push_back(make_mark(verdicts));
    return outputs;
  }
  const Verdict wanted =
      preserves_unmatched(layout.kind, side.side) ? Verdict::False : Verdict::True;
  Array<Row> rows(verdicts.size());
  const size_t count = select_set(mask_of(verdicts, wanted).data(), verdicts.size(), rows.data());
  if (count == 0) {
    return {};
  }
  if (count < outputs.size) {
    outputs = outputs.take(rows.first(count));
  }

  const bool is_probe = side.side == layout.probe.side;
  const SideLayout& other = is_probe ? layout.build : layout.probe;
  std::vector<Vector> padding;
  for (const size_t position : other.outputs) {
    padding.push_back(Vector::nulls(other.types[position], count));
  }
  outputs.columns.insert(is_probe ? outputs.columns.end() : outputs.columns.begin(),
                         padding.begin(), padding.end());
  return outputs;
}

Batch output_lone_probe_rows(const JoinLayout& layout, const Batch& probe,
                             std::span<const Verdict> verdicts) {
  Batch outputs{.size = probe.size};
  for (const size_t position : layout.probe.outputs) {
    outputs.columns.push_back(probe.columns[position]);
  }
  return output_lone_rows(layout, layout.probe, std::move(outputs), verdicts);
}

}  // namespace trawl::join

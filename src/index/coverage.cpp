#include "index/coverage.h"

#include <algorithm>
#include <unordered_map>

namespace trawl::indexing {
namespace {

// A segment's range of one file.
struct Offer {
  size_t segment = 0;
  const FileRange* range = nullptr;
  Entry first_entry = 0;

  int64_t end() const { return range->first + range->count; }
};

void add_part(Coverage& coverage, Part part) {
  coverage.covered_rows += part.rows.count;
  Part* last = coverage.parts.empty() ? nullptr : &coverage.parts.back();
  if (last != nullptr && last->segment == part.segment && last->end_entry() == part.first_entry &&
      last->rows.end() == part.rows.first) {
    last->rows.count += part.rows.count;
  } else {
    coverage.parts.push_back(std::move(part));
  }
}

// `offers` are those for the file's path, in the order of their segments.
void cover_file(const SourceFile& file, RowRange within, std::span<const Offer> offers,
                std::span<const SegmentPtr> segments, Coverage& coverage) {
  const int64_t last_end = std::min(file.row_count, within.end() - file.first_row);
  for (int64_t position = std::max<int64_t>(within.first - file.first_row, 0);
       position < last_end;) {
    const Offer* chosen = nullptr;
    int64_t end = last_end;
    for (const Offer& offer : offers) {
      if (offer.end() <= position || offer.range->file != file.identity) {
        continue;
      }
      if (offer.range->first <= position) {
        chosen = &offer;
        end = std::min(end, offer.end());
        break;
      }
      end = std::min(end, offer.range->first);
    }
    const RowRange rows{file.first_row + position, end - position};
    if (chosen != nullptr) {
      const auto skipped = static_cast<Entry>(position - chosen->range->first);
      add_part(coverage, {segments[chosen->segment], chosen->first_entry + skipped, rows});
    } else {
      coverage.gaps.push_back({{file.identity, position, rows.count}, rows});
      coverage.uncovered_rows += rows.count;
    }
    position = end;
  }
}

}  // namespace

double Coverage::share() const {
  return uncovered_rows == 0 ? 1
                             : static_cast<double>(covered_rows) /
                                   static_cast<double>(covered_rows + uncovered_rows);
}

Coverage cover(std::span<const SourceFile> files, std::span<const SegmentPtr> segments,
               RowRange within) {
  std::unordered_map<std::string_view, std::vector<Offer>> offers;
  for (size_t segment = 0; segment < segments.size(); ++segment) {
    Entry entry = 0;
    for (const FileRange& range : segments[segment]->ranges()) {
      offers[range.file.path].push_back({segment, &range, entry});
      entry += static_cast<Entry>(range.count);
    }
  }
  Coverage coverage;
  for (const SourceFile& file : files) {
    cover_file(file, within, offers[file.identity.path], segments, coverage);
  }
  return coverage;
}

}  // namespace trawl::indexing

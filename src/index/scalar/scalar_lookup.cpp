#include "index/scalar/scalar_lookup.h"

#include <algorithm>

#include "index/read/row_sets.h"
#include "index/scalar/key_segment.h"
#include "index/scalar/key_test.h"
#include "index/scalar/scalar_kinds.h"

namespace trawl::indexing {
namespace {

constexpr size_t most_sampled_ranges = 32;

// Parts of one segment, by ascending entries that do not overlap.
class PlacedSegment {
 public:
  explicit PlacedSegment(const Part& part) : parts_{part} {}

  bool try_add(const Part& part) {
    const bool follows =
        part.segment == parts_.back().segment && part.first_entry >= parts_.back().end_entry();
    if (follows) {
      parts_.push_back(part);
    }
    return follows;
  }

  const KeySegment& keys() const { return parts_.front().segment->body<KeySegment>(); }

  // The share of its entries that are rows of the snapshot.
  double share() const {
    int64_t rows = 0;
    for (const Part& part : parts_) {
      rows += part.rows.count;
    }
    return static_cast<double>(rows) / parts_.front().segment->entry_count();
  }

  void add_rows(SlotRange slots, RowBitmap& rows) const {
    keys().read(
        slots, [&](std::span<const Entry> entries) { add_entries(entries, rows); },
        [&](std::span<const uint32_t> bitmap) { add_bitmap(bitmap, rows); });
  }

 private:
  void add_entries(std::span<const Entry> entries, RowBitmap& rows) const {
    auto part = parts_.begin();
    const auto holds = [&](Entry entry) { return entry - part->first_entry < part->rows.count; };
    for (const Entry entry : entries) {
      if (!holds(entry)) {
        part =
            std::ranges::upper_bound(parts_.begin(), parts_.end() - 1, entry, {}, &Part::end_entry);
      }
      if (holds(entry)) {
        rows.add(part->row_of(entry));
      }
    }
  }

  // In runs of bits that lie within one word of each.
  void add_bitmap(std::span<const uint32_t> bitmap, RowBitmap& rows) const {
    for (const Part& part : parts_) {
      const auto end = static_cast<Entry>(std::min<size_t>(part.end_entry(), 32 * bitmap.size()));
      for (Entry entry = part.first_entry; entry < end;) {
        const int64_t row = part.row_of(entry);
        const auto shift = static_cast<unsigned>(row % 64);
        const unsigned count = std::min({32 - (entry % 32), 64 - shift, end - entry});
        const uint64_t bits = (bitmap[entry / 32] >> (entry % 32)) & ((uint64_t{1} << count) - 1);
        if (bits != 0) {
          rows.add_word(row / 64, bits << shift);
        }
        entry += count;
      }
    }
  }

  std::vector<Part> parts_;
};

// An index's coverage, in the form that lookups use.
struct Placement {
  Placement(const Coverage& coverage, const AccountPtr& account)
      : covered(account), uncovered(account) {
    std::vector<Part> parts = coverage.parts;
    std::ranges::sort(parts, {}, [](const Part& part) {
      return std::pair(part.segment.get(), part.first_entry);
    });
    for (const Part& part : parts) {
      covered.add(part.rows);
      if (segments.empty() || !segments.back().try_add(part)) {
        segments.emplace_back(part);
      }
    }
    for (const Gap& gap : coverage.gaps) {
      uncovered.add(gap.rows);
    }
  }

  std::vector<PlacedSegment> segments;
  RowBitmap covered;
  RowBitmap uncovered;
};

class ScalarLookup final : public Lookup {
 public:
  ScalarLookup(KeyTest test, Expr predicate, ColumnId column, const ColumnIndex& index,
               const QueryContext& context)
      : test_(std::move(test)),
        predicate_(std::move(predicate)),
        column_(column),
        index_(index),
        context_(context) {}

  RowBitmap rows(Truth truth) override {
    RowBitmap rows = covered_rows(truth);
    rows -= index_.table().deleted_rows(context_);
    if (!placement().uncovered.empty()) {
      rows |= scan_uncovered_rows(truth);
    }
    return rows;
  }

  double estimated_rows(Truth truth) override {
    const Coverage& coverage = index_.coverage(context_);
    const auto covered = static_cast<double>(coverage.covered_rows);
    double found = 0;
    double nulls = 0;
    for (const PlacedSegment& segment : placement().segments) {
      found += segment.share() * estimate_found(segment.keys());
      nulls +=
          segment.share() * static_cast<double>(segment.keys().count(segment.keys().null_rows()));
    }
    const double with_value = std::max(covered - nulls, 0.0);
    found = has_no_demands() ? with_value : std::min(found, with_value);
    const double rows = (test_.found == truth ? found : 0) + (test_.on_null == truth ? nulls : 0) +
                        (test_.missed == truth ? with_value - found : 0);
    return covered > 0 ? rows / coverage.share() : static_cast<double>(coverage.uncovered_rows);
  }

  std::vector<const ColumnIndex*> indexes() const override { return {&index_}; }

 private:
  const Placement& placement() {
    if (!placement_) {
      const Coverage& coverage = index_.coverage(context_);
      placement_ = index_.state<Placement>(
          [&] { return std::make_shared<Placement>(coverage, index_.table().account()); });
    }
    return *placement_;
  }

  bool has_no_demands() const {
    return test_.needs == KeyTest::Needs::EveryRange && test_.ranges.empty();
  }

  // The first slot from `first` on whose key is above the cut.
  size_t slot_after(const KeyCut& cut, const KeySegment& keys, size_t first) const {
    const auto is_before = [&](size_t slot) {
      const Value key = keys.key(slot);
      const int order = key.type() == test_.type
                            ? compare_values(key, cut.value)
                            : compare_values(cast_value(key, test_.type, context_), cut.value);
      return order < 0 || (order == 0 && cut.side == KeyCut::Side::Above);
    };
    size_t end = keys.key_count();
    while (first < end) {
      const size_t middle = first + ((end - first) / 2);
      if (is_before(middle)) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    return first;
  }

  SlotRange slots_of(const KeyRange& range, const KeySegment& keys) const {
    const size_t first = range.from ? slot_after(*range.from, keys, 0) : 0;
    return {first, range.to ? slot_after(*range.to, keys, first) : keys.key_count()};
  }

  double estimate_found(const KeySegment& keys) const {
    const size_t stride = (test_.ranges.size() / most_sampled_ranges) + 1;
    int64_t sum = 0;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < test_.ranges.size(); i += stride) {
      const int64_t count = keys.count(slots_of(test_.ranges[i], keys));
      sum += count;
      least = std::min(least, count);
    }
    return static_cast<double>(
        test_.needs == KeyTest::Needs::EveryRange ? least : sum * static_cast<int64_t>(stride));
  }

  RowBitmap rows_in(std::span<const KeyRange> ranges) {
    RowBitmap rows(context_.memory);
    for (const PlacedSegment& segment : placement().segments) {
      for (const KeyRange& range : ranges) {
        context_.cancellation->check();
        segment.add_rows(slots_of(range, segment.keys()), rows);
      }
    }
    return rows;
  }

  RowBitmap rows_in(SlotRange (KeySegment::*slots)() const) {
    RowBitmap rows(context_.memory);
    for (const PlacedSegment& segment : placement().segments) {
      segment.add_rows((segment.keys().*slots)(), rows);
    }
    return rows;
  }

  RowBitmap rows_with_values() {
    RowBitmap rows(context_.memory);
    rows |= placement().covered;
    return rows -= rows_in(&KeySegment::null_rows);
  }

  RowBitmap found_rows() {
    if (test_.needs == KeyTest::Needs::AnyRange) {
      RowBitmap rows = rows_in(test_.ranges);
      if (test_.null_element == KeyTest::NullElement::Found) {
        rows |= rows_in(&KeySegment::null_elements);
      }
      return rows;
    }
    RowBitmap rows = rows_with_values();
    for (size_t i = 0; i < test_.ranges.size() && !rows.empty(); ++i) {
      rows &= rows_in(std::span(test_.ranges).subspan(i, 1));
    }
    return rows;
  }

  // `found` and `missed` are never the same.
  RowBitmap covered_rows(Truth truth) {
    RowBitmap rows(context_.memory);
    if (test_.found == truth) {
      rows = found_rows();
    } else if (test_.missed == truth) {
      rows = rows_with_values();
      rows -= found_rows();
      if (test_.null_element == KeyTest::NullElement::Unknown) {
        rows -= rows_in(&KeySegment::null_elements);
      }
    }
    if (test_.on_null == truth) {
      rows |= rows_in(&KeySegment::null_rows);
    }
    return rows;
  }

  RowBitmap scan_uncovered_rows(Truth truth) {
    const TableIndexes& table = index_.table();
    const ColumnId address{static_cast<uint32_t>(column_) + 1};
    ScanRequest request{
        .columns = {{address, table.offset_field()}, {column_, index_.definition().field}},
        .output_count = 1,
        .filters = {truth == Truth::True ? predicate_ : make_not(predicate_)}};
    const RowRestriction restriction(placement().uncovered);
    restriction.apply(request, address);
    return collect_rows(*table.source()->scan(std::move(request), context_), context_.memory,
                        context_);
  }

  KeyTest test_;
  Expr predicate_;
  ColumnId column_;
  const ColumnIndex& index_;
  const QueryContext& context_;
  std::shared_ptr<const Placement> placement_;
};

}  // namespace

std::unique_ptr<Lookup> open_scalar_lookup(const Expr& predicate, ColumnId column,
                                           const ColumnIndex& index, const QueryContext& context) {
  if (!is_scalar(*index.definition().kind)) {
    return nullptr;
  }
  std::optional<KeyTest> test = as_key_test(predicate, column);
  return test ? std::make_unique<ScalarLookup>(std::move(*test), predicate, column, index, context)
              : nullptr;
}

}  // namespace trawl::indexing

// A most-significant-digit radix sort of normalized keys.
//
// A range of entries is split on the highest bits in which its words differ, so skew and common
// prefixes cost little. A range whose words are all equal moves on to its next word. All threads
// split a large range together; the small ones that result are sorted by one thread each, and
// nothing is left to merge. Ranges past the limit are dropped, which makes this a selection too.

#include "exec/sort/radix_sort.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "exec/blocks.h"
#include "exec/sort/normalized_keys.h"

namespace trawl {
namespace {

constexpr size_t insertion_sort_rows = 24;
constexpr unsigned most_digit_bits = 11;

enum class Words : uint8_t { Stale, Loaded };

// Entries that tie on all words before `index`.
struct Range {
  size_t first;
  size_t end;
  WordIndex index;
  Words words;

  size_t size() const { return end - first; }
};

struct Bounds {
  uint64_t least = UINT64_MAX;
  uint64_t greatest = 0;

  void include(Bounds other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }
};

// The leading bits of a word's distance from the least.
class Digit {
 public:
  Digit(Bounds bounds, size_t rows) : least_(bounds.least) {
    const auto differing = static_cast<unsigned>(std::bit_width(bounds.greatest - bounds.least));
    const auto wanted = std::min(static_cast<unsigned>(std::bit_width(rows)), most_digit_bits);
    shift_ = differing - std::min(differing, wanted);
    buckets_ = of(bounds.greatest) + 1;
  }

  size_t of(uint64_t word) const { return (word - least_) >> shift_; }
  size_t buckets() const { return buckets_; }
  // Whether each bucket holds one word.
  bool is_last() const { return shift_ == 0; }

 private:
  uint64_t least_;
  unsigned shift_;
  size_t buckets_;
};

Bounds find_bounds(std::span<const SortEntry> entries) {
  Bounds bounds;
  for (const SortEntry& entry : entries) {
    bounds.include({entry.word, entry.word});
  }
  return bounds;
}

void count_digits(std::span<const SortEntry> entries, Digit digit, Row* counts) {
  for (const SortEntry& entry : entries) {
    ++counts[digit.of(entry.word)];
  }
}

void scatter(std::span<const SortEntry> entries, Digit digit, Row* offsets, SortEntry* target) {
  for (const SortEntry& entry : entries) {
    target[offsets[digit.of(entry.word)]++] = entry;
  }
}

void insertion_sort(std::span<SortEntry> entries) {
  for (size_t i = 1; i < entries.size(); ++i) {
    const SortEntry entry = entries[i];
    size_t place = i;
    for (; place > 0 && entry.word < entries[place - 1].word; --place) {
      entries[place] = entries[place - 1];
    }
    entries[place] = entry;
  }
}

class RadixSort {
 public:
  RadixSort(const Batch& rows, std::span<const SortColumn> keys, const QueryContext& context,
            size_t limit)
      : keys_(rows, keys, context),
        context_(context),
        limit_(std::min(limit, rows.size)),
        entries_(rows.size, context.memory),
        scratch_(rows.size, context.memory) {}

  Array<Row> run() {
    Blocks(entries_.size(), context_).for_each([&](size_t, size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) {
        entries_[i].row = static_cast<Row>(i);
      }
    });
    if (const std::optional<WordIndex> index = keys_.first()) {
      sort({0, entries_.size(), *index, Words::Stale});
    }
    scratch_ = {};
    Array<Row> order(limit_, context_.memory);
    Blocks(limit_, context_).for_each([&](size_t, size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) {
        order[i] = entries_[i].row;
      }
    });
    return order;
  }

 private:
  using Ranges = std::vector<Range>;

  std::span<SortEntry> entries(size_t first, size_t end) {
    return {entries_.data() + first, end - first};
  }

  void sort(const Range& all) {
    // Splitting a range that is small enough for an insertion sort may leave it whole.
    const size_t most_per_thread =
        std::max({insertion_sort_rows, Blocks::least_rows(context_),
                  std::min<size_t>(all.size() / (4 * context_.threads), size_t{1} << 22U)});
    Ranges pending = {all};
    // Shares of the small ranges, each worth a task.
    std::vector<Ranges> shares;
    size_t share_rows = SIZE_MAX;
    while (!pending.empty()) {
      const Range range = pending.back();
      pending.pop_back();
      if (range.size() > most_per_thread) {
        split_together(range, pending);
        continue;
      }
      if (share_rows >= Blocks::least_rows(context_)) {
        shares.emplace_back();
        share_rows = 0;
      }
      shares.back().push_back(range);
      share_rows += range.size();
    }
    parallel_for(context_, shares.size(), [&](size_t i) { sort_alone(std::move(shares[i])); });
  }

  void split_together(const Range& range, Ranges& pending) {
    const Blocks blocks(range.size(), context_);
    const auto part = [&](size_t first, size_t end) {
      return entries(range.first + first, range.first + end);
    };
    const bool in_parts = keys_.loads_in_parts(range.index);
    if (range.words == Words::Stale && !in_parts) {
      keys_.load(range.index, part(0, range.size()));
    }
    std::vector<Bounds> block_bounds(blocks.count());
    blocks.for_each([&](size_t block, size_t first, size_t end) {
      if (range.words == Words::Stale && in_parts) {
        keys_.load(range.index, part(first, end));
      }
      block_bounds[block] = find_bounds(part(first, end));
    });
    Bounds bounds;
    for (const Bounds& block : block_bounds) {
      bounds.include(block);
    }
    if (bounds.least == bounds.greatest) {
      add_tie(range.first, range.end, range.index, pending);
      return;
    }

    const Digit digit(bounds, range.size());
    std::vector<Row> offsets(blocks.count() * digit.buckets());
    const auto offsets_of = [&](size_t block) { return &offsets[block * digit.buckets()]; };
    blocks.for_each([&](size_t block, size_t first, size_t end) {
      count_digits(part(first, end), digit, offsets_of(block));
    });
    auto next = static_cast<Row>(range.first);
    for (size_t bucket = 0; bucket < digit.buckets(); ++bucket) {
      for (size_t block = 0; block < blocks.count(); ++block) {
        next += std::exchange(offsets_of(block)[bucket], next);
      }
    }
    blocks.for_each([&](size_t block, size_t first, size_t end) {
      scatter(part(first, end), digit, offsets_of(block), scratch_.data());
    });
    blocks.for_each([&](size_t, size_t first, size_t end) {
      std::copy_n(&scratch_[range.first + first], end - first, &entries_[range.first + first]);
    });
    add_buckets(range, digit, offsets_of(blocks.count() - 1), pending);
  }

  void sort_alone(Ranges pending) {
    std::vector<Row> offsets;
    size_t unchecked_rows = 0;
    while (!pending.empty()) {
      const Range range = pending.back();
      pending.pop_back();
      if (range.words == Words::Stale) {
        keys_.load(range.index, entries(range.first, range.end));
      }
      if (range.size() <= insertion_sort_rows) {
        sort_few(range, pending);
      } else {
        split_alone(range, offsets, pending);
      }
      unchecked_rows += range.size();
      if (unchecked_rows > Blocks::least_rows(context_)) {
        context_.cancellation->check();
        unchecked_rows = 0;
      }
    }
  }

  void split_alone(const Range& range, std::vector<Row>& offsets, Ranges& pending) {
    const std::span<SortEntry> all = entries(range.first, range.end);
    const Bounds bounds = find_bounds(all);
    if (bounds.least == bounds.greatest) {
      add_tie(range.first, range.end, range.index, pending);
      return;
    }
    const Digit digit(bounds, range.size());
    offsets.assign(digit.buckets(), 0);
    count_digits(all, digit, offsets.data());
    auto next = static_cast<Row>(range.first);
    for (Row& offset : offsets) {
      next += std::exchange(offset, next);
    }
    scatter(all, digit, offsets.data(), scratch_.data());
    std::copy_n(&scratch_[range.first], range.size(), all.begin());
    add_buckets(range, digit, offsets.data(), pending);
  }

  void sort_few(const Range& range, Ranges& pending) {
    insertion_sort(entries(range.first, range.end));
    size_t first = range.first;
    for (size_t i = first + 1; i <= range.end; ++i) {
      if (i == range.end || entries_[i].word != entries_[first].word) {
        add_tie(std::exchange(first, i), i, range.index, pending);
      }
    }
  }

  // Neighbouring tiny buckets stay one range, since an insertion sort of them is as quick.
  void add_buckets(const Range& range, const Digit& digit, const Row* ends, Ranges& pending) {
    size_t first = range.first;
    for (size_t bucket = 0; bucket < digit.buckets() && first < limit_; ++bucket) {
      const size_t end = ends[bucket];
      if (digit.is_last()) {
        add_tie(first, end, range.index, pending);
      } else if (bucket + 1 < digit.buckets() && ends[bucket + 1] - first <= insertion_sort_rows) {
        continue;
      } else if (end - first > 1) {
        pending.push_back({first, end, range.index, Words::Loaded});
      }
      first = end;
    }
  }

  void add_tie(size_t first, size_t end, WordIndex index, Ranges& pending) {
    if (end - first > 1 && first < limit_) {
      if (const std::optional<WordIndex> next = keys_.next(index, entries_[first].word)) {
        pending.push_back({first, end, *next, Words::Stale});
      }
    }
  }

  NormalizedKeys keys_;
  const QueryContext& context_;
  size_t limit_;
  Array<SortEntry> entries_;
  Array<SortEntry> scratch_;
};

}  // namespace

Array<Row> sort_rows(const Batch& rows, std::span<const SortColumn> keys,
                     const QueryContext& context, size_t limit) {
  return RadixSort(rows, keys, context, limit).run();
}

}  // namespace trawl

// The index for packed keys that fill a fair share of their domain. It takes a bit and a half for
// each possible code, so it mostly stays in the cache; it has no collisions, and so no branches;
// and it keeps the keys' order, so that sorted probes read it sequentially.

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "base/vectorize.h"
#include "exec/join/key_index.h"

namespace trawl::join {
namespace {

constexpr unsigned word_shift = 6;
constexpr uint64_t word_bits = 64;

// A code's group is the number of smaller codes that are present.
struct RankedBits {
  const uint64_t* words;
  const Row* groups_before_word;

  Row group_of(uint64_t code) const {
    const uint64_t lower_bits = (uint64_t{1} << (code % word_bits)) - 1;
    return groups_before_word[code / word_bits] +
           static_cast<Row>(std::popcount(words[code / word_bits] & lower_bits));
  }
};

// Bit `domain` is clear, and stands for all codes beyond.
TRAWL_VECTORIZED size_t select_present(std::span<const uint64_t> codes, const uint64_t* words,
                                       uint64_t domain, Row* selected) {
  size_t count = 0;
  for (size_t row = 0; row < codes.size(); ++row) {
    const uint64_t code = std::min(codes[row], domain);
    selected[count] = static_cast<Row>(row);
    count += (words[code / word_bits] >> (code % word_bits)) & 1U;
  }
  return count;
}

TRAWL_VECTORIZED void find_groups(const uint64_t* codes, Rows rows, RankedBits bits, Row* groups) {
  for (size_t i = 0; i < rows.size(); ++i) {
    groups[i] = bits.group_of(codes[rows[i]]);
  }
}

class DenseIndex final : public KeyIndex {
 public:
  DenseIndex(const KeySource& source, IndexDetail detail, const QueryContext& context)
      : domain_(*source.coder.domain()),
        detail_(detail),
        words_((domain_ / word_bits) + 1, context.memory) {
    const unsigned width = std::max(static_cast<unsigned>(std::bit_width(domain_)), word_shift);
    const Partitioning partitioning(Partitioning::By::Code, width, width - word_shift,
                                    source.rows.size());
    partition_words_ = size_t{1} << (width - word_shift - partitioning.bits);
    const PartitionedCodes codes(source, partitioning, context);

    std::vector<Row> groups_before(partitioning.count() + 1);
    parallel_for(context, partitioning.count(), [&](size_t partition) {
      context.cancellation->check();
      groups_before[partition + 1] = set_bits(codes, partition);
    });
    std::partial_sum(groups_before.begin(), groups_before.end(), groups_before.begin());
    if (detail == IndexDetail::Rows) {
      place_rows(codes, groups_before, context);
    }
  }

  void find(std::span<const uint64_t> codes, Candidates& found) const override {
    found.make_room(codes.size());
    const size_t count = select_present(codes, words_.data(), domain_, found.probe.data());
    found.count = count;
    if (detail_ == IndexDetail::Presence) {
      return;
    }
    Row* begin = found.begin.data();
    Row* end = found.end.data();
    find_groups(codes.data(), found.probe.first(count), bits(), begin);
    if (starts_.empty()) {
      std::transform(begin, begin + count, end, [](Row group) { return group + 1; });
      return;
    }
    const Row* starts = starts_.data();
    for (size_t i = 0; i < count; ++i) {
      const Row group = begin[i];
      begin[i] = starts[group];
      end[i] = starts[group + 1];
    }
  }

  Array<Row> group_starts(const QueryContext& context) const override {
    Array<Row> starts(context.memory);
    starts.append(starts_.first(starts_.size()));
    return starts;
  }

 private:
  RankedBits bits() const { return {words_.data(), groups_before_word_.data()}; }
  size_t first_word(size_t partition) const {
    return std::min(partition * partition_words_, words_.size());
  }

  // Returns the number of distinct codes.
  Row set_bits(const PartitionedCodes& codes, size_t partition) {
    uint64_t* words = words_.data();
    uint64_t* begin = words + first_word(partition);
    uint64_t* end = words + first_word(partition + 1);
    std::fill(begin, end, 0);
    codes.for_each(partition, [=](uint64_t code, Row) {
      words[code / word_bits] |= uint64_t{1} << (code % word_bits);
    });
    return std::accumulate(begin, end, Row{0}, [](Row sum, uint64_t word) {
      return sum + static_cast<Row>(std::popcount(word));
    });
  }

  void place_rows(const PartitionedCodes& codes, std::span<const Row> groups_before,
                  const QueryContext& context) {
    const bool unique = groups_before.back() == codes.size();
    groups_before_word_ = Array<Row>(words_.size(), context.memory);
    rows_ = Array<Row>(codes.size(), context.memory);
    if (!unique) {
      starts_ = Array<Row>(size_t{groups_before.back()} + 1, context.memory);
      starts_[0] = 0;
    }
    std::vector<Row> longest(groups_before.size() - 1, 1);
    parallel_for(context, longest.size(), [&](size_t partition) {
      context.cancellation->check();
      rank_words(partition, groups_before[partition]);
      if (unique) {
        codes.for_each(partition, [bits = bits(), rows = rows_.data()](uint64_t code, Row row) {
          rows[bits.group_of(code)] = row;
        });
      } else {
        longest[partition] = place_groups(codes, partition, groups_before);
      }
    });
    longest_group_ = std::ranges::max(longest);
  }

  void rank_words(size_t partition, Row groups) {
    for (size_t word = first_word(partition); word < first_word(partition + 1); ++word) {
      groups_before_word_[word] = groups;
      groups += static_cast<Row>(std::popcount(words_[word]));
    }
  }

  // A counting sort. Returns the size of the largest group.
  Row place_groups(const PartitionedCodes& codes, size_t partition,
                   std::span<const Row> groups_before) {
    // A group's cursor ends up at the start of the next group.
    Row* cursors = starts_.data() + 1;
    const std::span<Row> own(cursors + groups_before[partition],
                             cursors + groups_before[partition + 1]);
    std::ranges::fill(own, 0);
    const RankedBits bits = this->bits();
    codes.for_each(partition, [=](uint64_t code, Row) { ++cursors[bits.group_of(code)]; });

    Row longest = 0;
    Row position = codes.rows_before(partition);
    for (Row& cursor : own) {
      longest = std::max(longest, cursor);
      position += std::exchange(cursor, position);
    }
    codes.for_each(partition, [=, rows = rows_.data()](uint64_t code, Row row) {
      rows[cursors[bits.group_of(code)]++] = row;
    });
    return longest;
  }

  uint64_t domain_;
  IndexDetail detail_;
  size_t partition_words_ = 0;
  Array<uint64_t> words_;
  Array<Row> groups_before_word_;
  // Empty if no code repeats, when a group's number is its position.
  Array<Row> starts_;
};

}  // namespace

std::unique_ptr<KeyIndex> make_dense_index(const KeySource& source, IndexDetail detail,
                                           const QueryContext& context) {
  return std::make_unique<DenseIndex>(source, detail, context);
}

}  // namespace trawl::join

// A segment of a vector index: lists of nearby vectors, a code for each vector to estimate its
// distance by, and the vectors themselves for the true distances.
//
// A vector's *slot* is its place when the lists are laid end to end. An entry has one slot, or in a
// column of lists of vectors any number. The body, in sections:
//
//   head                VectorSegmentHead
//   codes               blocks (sign_codes.h), by slot, of residuals from the list's centroid
//   centroid codes      blocks, by list, of residuals from 0
//   vectors             by slot, as the column has them: floats, or doubles
//   centroids           floats, in the working space
//   center              doubles, of the working space
//   rotation            uint32 steps
//   list starts         uint32 slots, and the end
//   entries             uint32, by slot
//   entry starts        uint32 places in the next section, and the end
//   slots               uint32, entry by entry
//   unranked entries    uint32, ascending
//   irregular entries   uint32, ascending

#pragma once

#include <array>
#include <optional>

#include "index/index_kind.h"
#include "index/vector/reach.h"
#include "index/vector/rotation.h"
#include "index/vector/working_space.h"

namespace trawl::indexing {

using Slot = uint32_t;

// What a column's type says of its vectors.
struct VectorShape {
  // Empty unless it is a list of floats, or a list of such lists.
  static std::optional<VectorShape> of(const Type& column);

  bool is_multivector = false;
  bool has_doubles = false;
};

struct VectorSegmentHead {
  uint32_t dimensions = 0;
  uint32_t entries = 0;
  uint32_t slots = 0;
  uint32_t lists = 0;
  uint32_t unranked = 0;
  uint32_t irregular = 0;
  double scale = 1;
  // 0 for Euclidean, 1 for Cosine and 2 for NegativeDot.
  uint32_t metric = 0;
  Reach reach{};
  std::array<uint32_t, 4> unused{};
};
static_assert(sizeof(VectorSegmentHead) == 64, "the blocks start at a cache line");

inline constexpr std::array stored_metrics{Metric::Euclidean, Metric::Cosine, Metric::NegativeDot};

class VectorSegment final : public SegmentBody {
 public:
  VectorSegment(std::span<const std::byte> bytes, VectorShape shape);

  uint64_t entry_count() const override { return head_.entries; }
  size_t dimensions() const { return head_.dimensions; }
  Slot slot_count() const { return head_.slots; }
  uint32_t list_count() const { return head_.lists; }
  const Reach& reach() const { return head_.reach; }
  const WorkingSpace& space() const { return space_; }
  const Rotation& rotation() const { return rotation_; }

  const std::byte* codes() const { return codes_.data(); }
  const std::byte* centroid_codes() const { return centroid_codes_.data(); }
  std::span<const float> centroid(uint32_t list) const {
    return centroids_.subspan(list * dimensions(), dimensions());
  }
  // Of a list, or of the one after the last.
  Slot list_start(uint32_t list) const { return list_starts_[list]; }

  Entry entry_of(Slot slot) const { return entries_[slot]; }
  void prefetch_entry(Slot slot) const { __builtin_prefetch(&entries_[slot]); }
  std::span<const Entry> entries_in(size_t block) const {
    const std::span<const Entry> rest = entries_.subspan(block * block_codes);
    return rest.first(std::min(rest.size(), block_codes));
  }
  std::span<const Slot> slots_of(Entry entry) const {
    return slots_.subspan(entry_starts_[entry], entry_starts_[entry + 1] - entry_starts_[entry]);
  }
  std::span<const std::byte> vector_bytes(Slot slot) const {
    return vectors_.subspan(slot * vector_size_, vector_size_);
  }
  // As the SQL operator computes it. The query has its dimensions, and doubles if the column has.
  double distance_to(Slot slot, const VectorView& query) const;

  // Entries with no slots. The distance of the first kind is NULL or NaN from any query.
  std::span<const Entry> unranked() const { return unranked_; }
  // Only the table can tell theirs: they hold NULL elements, or huge or infinite numbers, or were
  // deleted when the segment was built.
  std::span<const Entry> irregular() const { return irregular_; }

 private:
  VectorSegmentHead head_;
  bool has_doubles_;
  size_t vector_size_;
  WorkingSpace space_;
  Rotation rotation_;
  std::span<const std::byte> codes_;
  std::span<const std::byte> centroid_codes_;
  std::span<const std::byte> vectors_;
  std::span<const float> centroids_;
  std::span<const Slot> list_starts_;
  std::span<const Entry> entries_;
  std::span<const uint32_t> entry_starts_;
  std::span<const Slot> slots_;
  std::span<const Entry> unranked_;
  std::span<const Entry> irregular_;
};

// Asks for the bytes to be brought into the cache.
inline void prefetch(std::span<const std::byte> bytes) {
  for (size_t i = 0; i < bytes.size(); i += 64) {
    __builtin_prefetch(&bytes[i]);
  }
}

}  // namespace trawl::indexing

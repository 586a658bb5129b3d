// An immutable piece of an index: one column of some ranges of rows of some data files.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/file.h"
#include "index/index_kind.h"

namespace trawl::indexing {

struct FileRange {
  FileIdentity file;
  // Positions in the file.
  int64_t first = 0;
  int64_t count = 0;
};

// A segment serves only an index whose signature equals its own.
struct SegmentSignature {
  std::string kind;
  std::string kind_version;
  std::string options;
  std::string column_key;
  std::string column_type;

  bool operator==(const SegmentSignature&) const = default;
};

struct SegmentHeader {
  SegmentSignature signature;
  // Their rows, in this order, are its entries.
  std::vector<FileRange> ranges;
};

// Writes a whole segment, with the body that `builder` gives.
void write_segment(const SegmentHeader& header, SegmentBuilder& builder, const ByteSink& write);

// Reads only that part of a segment, and so cannot tell whether it is sound.
SegmentHeader peek_header(const InputFile& segment);

// Thread-safe.
class Segment {
 public:
  // Both check every byte, and throw data_corrupted. They throw feature_not_supported for a segment
  // that is sound, but has another signature or a later format.
  static std::shared_ptr<const Segment> map(const std::string& path,
                                            const SegmentSignature& signature,
                                            const IndexKind& kind, const Type& type);
  static std::shared_ptr<const Segment> hold(Buffer bytes, const SegmentSignature& signature,
                                             const IndexKind& kind, const Type& type);

  const SegmentSignature& signature() const { return header_.signature; }
  const std::vector<FileRange>& ranges() const { return header_.ranges; }
  Entry entry_count() const { return entry_count_; }
  size_t size() const { return bytes_.size(); }
  // Of the type that its kind opens.
  template <class Body>
  const Body& body() const {
    return static_cast<const Body&>(*body_);
  }

  // False if its file has been written to or removed since it was mapped.
  bool is_intact() const;

 private:
  Segment(std::shared_ptr<const void> owner, std::span<const std::byte> bytes,
          const SegmentSignature& signature, const IndexKind& kind, const Type& type);

  std::shared_ptr<const void> owner_;
  std::span<const std::byte> bytes_;
  // With no path for a segment in memory.
  FileIdentity file_;
  SegmentHeader header_;
  Entry entry_count_ = 0;
  std::unique_ptr<const SegmentBody> body_;
};

using SegmentPtr = std::shared_ptr<const Segment>;

}  // namespace trawl::indexing

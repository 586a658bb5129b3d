// What a kind of index provides. A new kind is a folder, and a line in index_kind.cpp.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/query_context.h"
#include "column/vector.h"

namespace trawl::indexing {

using IndexOptions = std::vector<std::pair<std::string, std::string>>;
using ByteSink = std::function<void(std::span<const std::byte>)>;

// A segment's rows are its *entries*, numbered from 0 in the order that they were added.
using Entry = uint32_t;
inline constexpr Entry max_entries = INT32_MAX;

// Belongs to one thread, and charges what it holds to the query.
class SegmentBuilder {
 public:
  virtual ~SegmentBuilder() = default;

  // An entry for each row, NULLs included. The vector may have any encoding.
  virtual void add(const Vector& values) = 0;
  // Under Building::Together, in the place of add(). The `deleted` rows, which ascend, are not in
  // the snapshot that is indexed, and may be in another.
  virtual void add_with_deleted(const Vector& values, Rows /*deleted*/) { add(values); }
  // With what finish() will need.
  virtual size_t memory_size() const = 0;
  virtual void finish(const ByteSink& write) = 0;
};

// The kind's own view of a segment's bytes. Immutable and thread-safe.
class SegmentBody {
 public:
  virtual ~SegmentBody() = default;

  virtual uint64_t entry_count() const = 0;
};

enum class Building : uint8_t {
  Apart,     // each thread builds segments of its own
  Together,  // a builder uses all threads, as a search costs about the same in a segment of any
             // size
};

// `options` below are always as check_options() gave them.
class IndexKind {
 public:
  virtual ~IndexKind() = default;

  // As USING names it.
  virtual std::string_view name() const = 0;

  // Throws unless a column of this type can have such an index.
  virtual void check_type(const Field& column) const = 0;
  // One spelling for each meaning, which is stored. Throws for an option that it does not know.
  virtual std::string check_options(const IndexOptions& written) const = 0;
  // All that its segments depend on besides the options and the type: the versions of its format
  // and of the libraries that made it. A segment with another is not used.
  virtual std::string version(const std::string& options) const = 0;

  virtual Building building() const { return Building::Apart; }
  virtual std::unique_ptr<SegmentBuilder> make_builder(const Type& type, const std::string& options,
                                                       const QueryContext& context) const = 0;
  // The bytes start at a multiple of 64, outlive the result, and 64 more may be read after them.
  // Their checksum vouches that answers are right, and for nothing else: whatever they are, this or
  // a later search throws data_corrupted rather than read outside them or fail to end.
  virtual std::unique_ptr<const SegmentBody> open(std::span<const std::byte> bytes,
                                                  const Type& type) const = 0;
};

// They live for ever.
std::span<const IndexKind* const> index_kinds();

}  // namespace trawl::indexing

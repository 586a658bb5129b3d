// Between our types and Arrow's, over the C data interface.
//
// Import takes every layout but unions. Export picks one per type: plain utf8, binary and list with
// 32-bit offsets, decimal128, month-day-nanosecond intervals, and timestamps in UTC.

#pragma once

#include <cstdint>
#include <vector>

#include "column/type.h"
#include "trawl/arrow_abi.h"

namespace trawl {

// How a foreign array stores its values, and the field that they become.
struct ArrowLayout {
  enum class Kind : uint8_t {
    Null,
    Bits,
    Signed,    // of `width` bytes, times `factor`: integers, decimals, dates, times and timestamps
    Unsigned,  // of `width` bytes
    Float,     // of `width` bytes
    MillisecondDate,
    Duration,  // in ticks of `factor` nanoseconds
    Interval,  // months, days and milliseconds, or all three fields: 4, 8 or 16 bytes
    Uuid,
    Bytes,  // with offsets of `width` bytes
    ByteViews,
    FixedBytes,  // of `width` bytes
    List,        // with offsets of `width` bytes; also a map
    ListViews,   // likewise
    FixedList,
    Struct,
    Dictionary,  // children: the indices, the values
    RunEnds,     // children: the ends, the values
  };

  Kind kind = Kind::Null;
  Field field;
  uint32_t width = 0;
  Int128 factor = 1;
  std::vector<ArrowLayout> children;

  bool operator==(const ArrowLayout& other) const;
};

// Throws feature_not_supported, naming the field, for a type that has no counterpart. An extension
// type is read as its storage, and stays in the metadata if export would restore that storage.
ArrowLayout import_layout(const ArrowSchema& schema);

// The caller releases `out`. A schema becomes a struct type.
void export_field(const Field& field, ArrowSchema* out);
void export_schema(const Schema& schema, ArrowSchema* out);

}  // namespace trawl

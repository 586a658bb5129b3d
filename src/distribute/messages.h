// The columns of the messages between tasks, which trawl/cluster.h describes.

#pragma once

#include <string_view>

#include "base/hash.h"
#include "column/type.h"

namespace trawl::cluster::message {

enum Place : uint8_t { task, stage, origin, sequence, checksum, rows };

inline Schema schema() {
  return {{{"task", TypeId::Int32},
           {"stage", TypeId::Int32},
           {"origin", TypeId::Int32},
           {"sequence", TypeId::Int32},
           {"checksum", TypeId::Int64},
           {"rows", TypeId::Binary}}};
}

// Blocks are read unchecked, so one must be whole, and of the stage that it claims.
inline int64_t checksum_of(std::string_view block, size_t sender) {
  return static_cast<int64_t>(combine_hashes(hash_bytes(block), sender));
}

}  // namespace trawl::cluster::message

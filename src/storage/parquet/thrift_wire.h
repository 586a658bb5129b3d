// In Thrift's compact protocol a struct is a list of fields that ends with a zero byte. A field
// starts with a byte that holds its wire type and, above that, the step from the previous field's
// id; a step of 0 means that the id follows. Integers are zigzag varints.

#pragma once

#include <cstdint>

namespace trawl::pq {

enum class Wire : uint8_t {
  Stop,
  True,
  False,
  Byte,
  Int16,
  Int32,
  Int64,
  Double,
  Binary,
  List,
  Set,
  Map,
  Struct,
  Uuid,
};

}  // namespace trawl::pq

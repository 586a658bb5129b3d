// Reads Thrift's compact protocol in place, a field at a time.

#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "storage/parquet/byte_reader.h"
#include "storage/parquet/thrift_wire.h"

namespace trawl::pq {

// Past the end of its input it reads zeros, which close every open struct. Each `wire` is the type
// that the input states for the next value.
class ThriftReader {
 public:
  // `malformed` is the message for invalid input.
  ThriftReader(ByteSpan bytes, std::string_view malformed) : bytes_(bytes), malformed_(malformed) {}

  bool ran_out() const { return position_ > bytes_.size(); }
  size_t position() const { return position_; }

  // `read_field(id, wire)` consumes the field's value.
  template <class FieldReader>
  void read_struct(Wire wire, const FieldReader& read_field) {
    expect(wire == Wire::Struct, malformed_);
    int64_t id = 0;
    for (uint8_t head = read_byte(); head != 0; head = read_byte()) {
      id = head >> 4U == 0 ? read_int32(Wire::Int32) : id + (head >> 4U);
      read_field(id, static_cast<Wire>(head & 0xFU));
    }
  }

  // `read_element(wire)` consumes an element.
  template <class ElementReader>
  void read_list(Wire wire, const ElementReader& read_element) {
    expect(wire == Wire::List || wire == Wire::Set, malformed_);
    const uint8_t head = read_byte();
    const uint64_t count = head >> 4U == 15 ? read_varint() : head >> 4U;
    for (uint64_t i = 0; i < count && !ran_out(); ++i) {
      read_element(element_wire(head & 0xFU));
    }
  }

  // Of any width, since writers disagree on some.
  int64_t read_integer(Wire wire) {
    expect(is_integer(wire), malformed_);
    const uint64_t value = read_varint();
    return static_cast<int64_t>((value >> 1U) ^ -(value & 1U));
  }

  int32_t read_int32(Wire wire) {
    expect(wire == Wire::Int32, malformed_);
    return static_cast<int32_t>(read_integer(wire));
  }

  // Points into the input. Empty if that runs out.
  std::string_view read_binary(Wire wire);

  void skip(Wire wire, int depth = 0) {
    if (is_integer(wire)) {
      read_varint();
    } else if (wire == Wire::Binary) {
      advance(read_varint());
    } else {
      skip_other(wire, depth);
    }
  }

  static bool is_integer(Wire wire) { return wire >= Wire::Int16 && wire <= Wire::Int64; }

 private:
  // Unlike a boolean field, a boolean element takes a byte.
  static Wire element_wire(unsigned number) {
    const auto wire = static_cast<Wire>(number);
    return wire == Wire::True || wire == Wire::False ? Wire::Byte : wire;
  }

  void skip_other(Wire wire, int depth);
  void advance(uint64_t size) { position_ += std::min<uint64_t>(size, bytes_.size() + 1); }

  uint8_t read_byte() {
    return position_++ < bytes_.size() ? static_cast<uint8_t>(bytes_[position_ - 1]) : 0;
  }

  uint64_t read_varint() {
    uint64_t value = 0;
    unsigned shift = 0;
    for (uint8_t byte = 0x80; byte >= 0x80; shift += 7) {
      expect(shift < 64, malformed_);
      byte = read_byte();
      value |= uint64_t{byte & 0x7FU} << shift;
    }
    return value;
  }

  ByteSpan bytes_;
  std::string_view malformed_;
  size_t position_ = 0;
};

}  // namespace trawl::pq

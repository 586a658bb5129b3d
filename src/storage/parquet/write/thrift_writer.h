// Thrift's compact protocol, as far as Parquet's headers and footers use it.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "storage/parquet/thrift_wire.h"

namespace trawl::pq {

// Writes one struct. Fields are given by their numbers in parquet.thrift, in ascending order.
class ThriftWriter {
 public:
  void boolean(int field, bool value) { open(field, value ? Wire::True : Wire::False); }
  void i32(int field, int32_t value) {
    open(field, Wire::Int32);
    integer_element(value);
  }
  void i64(int field, int64_t value) {
    open(field, Wire::Int64);
    integer_element(value);
  }
  void binary(int field, std::string_view value) {
    open(field, Wire::Binary);
    binary_element(value);
  }
  template <class Fields>
  void structure(int field, const Fields& write_fields) {
    open(field, Wire::Struct);
    struct_element(write_fields);
  }
  void empty_structure(int field) {
    structure(field, [] {});
  }

  // `size` elements must follow.
  void list(int field, Wire elements, size_t size) {
    constexpr size_t long_list = 15;
    open(field, Wire::List);
    nibbles(size < long_list ? size : long_list, elements);
    if (size >= long_list) {
      varint(size);
    }
  }
  void boolean_element(bool value) { nibbles(0, value ? Wire::True : Wire::False); }
  void integer_element(int64_t value) {
    varint((static_cast<uint64_t>(value) << 1U) ^ static_cast<uint64_t>(value >> 63U));
  }
  void binary_element(std::string_view value) {
    varint(value.size());
    bytes_ += value;
  }
  template <class Fields>
  void struct_element(const Fields& write_fields) {
    const int outer = std::exchange(last_field_, 0);
    write_fields();
    bytes_ += '\0';
    last_field_ = outer;
  }

  std::string finish() {
    bytes_ += '\0';
    return std::move(bytes_);
  }

 private:
  void open(int field, Wire wire) {
    const int step = field - std::exchange(last_field_, field);
    nibbles(step < 16 ? step : 0, wire);
    if (step >= 16) {
      integer_element(field);
    }
  }
  void nibbles(size_t high, Wire low) {
    bytes_ += static_cast<char>((high << 4U) | static_cast<uint8_t>(low));
  }
  void varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7U) {
      bytes_ += static_cast<char>(value | 0x80U);
    }
    bytes_ += static_cast<char>(value);
  }

  std::string bytes_;
  int last_field_ = 0;
};

}  // namespace trawl::pq

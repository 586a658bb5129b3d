// Avro's binary encoding of values. Integers are zigzag varints, and floats little-endian. Bytes
// follow their length. An array or a map is blocks of items, each after their count, and then a 0.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/avro/schema.h"

namespace trawl::avro {

// Throws bad_file_format for data that ends early or is not of the type that is asked for.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes)
      : rest_(bytes), values_left_(values_per_byte * (bytes.size() + 1)) {}

  bool at_end() const { return rest_.empty(); }

  int64_t read_long();
  std::string_view read_fixed(size_t size);
  std::string_view read_bytes() { return read_fixed(static_cast<size_t>(read_long())); }

  // The type of the value that comes next: `type`, or the branch that its union takes.
  const Node& read_branch(const Node& type);

  // These take no union.
  int64_t read_integer(const Node& type);
  int32_t read_int32(const Node& type);
  bool read_boolean(const Node& type);
  // For bytes, a string or a fixed.
  std::string_view read_string(const Node& type);

  void skip(const Node& type);

  // Calls `read_item()` for each item of an array or a map.
  template <class Action>
  void read_blocks(const Action& read_item) {
    while (const uint64_t count = read_block_count()) {
      count_values(count);
      for (uint64_t i = 0; i < count; ++i) {
        read_item();
      }
    }
  }

  // Calls `read_item(type)` for each item of an array, with a type that is no union.
  template <class Action>
  void read_array(const Node& type, const Action& read_item) {
    require_kind(type.kind == Kind::Array);
    read_blocks([&] { read_item(read_branch(type.children[0])); });
  }

  // Calls `read_field(id, type)` for each field that has an id and is not null, with a type that is
  // no union. The field is skipped if that returns false.
  template <class Action>
  void read_record(const Node& type, const Action& read_field) {
    require_kind(type.kind == Kind::Record);
    count_values(type.children.size());
    for (const Node& field : type.children) {
      const Node& value = read_branch(field);
      if (value.kind != Kind::Null && !(field.field_id && read_field(*field.field_id, value))) {
        skip(value);
      }
    }
  }

 private:
  // Nulls and records take no bytes, so without this a short file could run for hours.
  static constexpr uint64_t values_per_byte = 64;

  static void require_kind(bool holds);
  void count_values(uint64_t count);
  uint64_t read_block_count();

  std::string_view rest_;
  uint64_t values_left_;
};

class Encoder {
 public:
  void write_long(int64_t value);
  void write_boolean(bool value) { bytes_ += value ? '\1' : '\0'; }
  void write_fixed(std::string_view bytes) { bytes_ += bytes; }
  void write_bytes(std::string_view bytes);

  // Starts a value of ["null", T], and returns `is_present`.
  bool write_presence(bool is_present) {
    write_long(is_present ? 1 : 0);
    return is_present;
  }

  // For an array or a map.
  template <class Items, class Action>
  void write_blocks(const Items& items, const Action& write_item) {
    if (!items.empty()) {
      write_long(static_cast<int64_t>(items.size()));
    }
    for (const auto& item : items) {
      write_item(item);
    }
    write_long(0);
  }

  size_t size() const { return bytes_.size(); }
  // Leaves the encoder empty.
  std::string finish();

 private:
  std::string bytes_;
};

}  // namespace trawl::avro

// In Thrift's compact protocol a struct is a list of fields that ends with a zero byte. A field
// starts with a byte that holds its wire type and, above that, the step from the previous field's
// id; a step of 0 means that the id follows. Integers are zigzag varints.

#include "storage/parquet/page_header.h"

namespace trawl::pq {
namespace {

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

constexpr std::string_view malformed = "a page header is malformed";

// Past the end of its input it reads zeros, which close every open struct.
class ThriftReader {
 public:
  explicit ThriftReader(ByteSpan bytes) : bytes_(bytes) {}

  bool ran_out() const { return position_ > bytes_.size(); }
  size_t position() const { return position_; }

  // `read_field(id, wire)` consumes the field's value.
  template <class FieldReader>
  void read_struct(Wire wire, const FieldReader& read_field) {
    expect(wire == Wire::Struct, malformed);
    int64_t id = 0;
    for (uint8_t head = read_byte(); head != 0; head = read_byte()) {
      id = head >> 4U == 0 ? read_integer(Wire::Int32) : id + (head >> 4U);
      read_field(id, static_cast<Wire>(head & 0xFU));
    }
  }

  int32_t read_integer(Wire wire) {
    expect(wire == Wire::Int32, malformed);
    const uint64_t value = read_varint();
    return static_cast<int32_t>((value >> 1U) ^ -(value & 1U));
  }

  uint32_t read_size(Wire wire) {
    const int32_t size = read_integer(wire);
    expect(size >= 0 || ran_out(), "a page header states a negative size");
    return size;
  }

  PageEncoding read_encoding(Wire wire) { return static_cast<PageEncoding>(read_integer(wire)); }

  void skip(Wire wire, int depth = 0) {
    expect(depth < 16, malformed);
    switch (wire) {
      case Wire::True:
      case Wire::False:
        return;
      case Wire::Byte:
        return advance(1);
      case Wire::Int16:
      case Wire::Int32:
      case Wire::Int64:
        read_varint();
        return;
      case Wire::Double:
        return advance(8);
      case Wire::Uuid:
        return advance(16);
      case Wire::Binary:
        return advance(read_varint());
      case Wire::List:
      case Wire::Set: {
        const uint8_t head = read_byte();
        return skip_elements(head >> 4U == 15 ? read_varint() : head >> 4U, {head & 0xFU}, depth);
      }
      case Wire::Map: {
        const uint64_t count = read_varint();
        const unsigned wires = count == 0 ? 0 : read_byte();
        return skip_elements(count, {wires >> 4U, wires & 0xFU}, depth);
      }
      case Wire::Struct:
        return read_struct(wire, [&](int64_t, Wire field) { skip(field, depth + 1); });
      case Wire::Stop:
        break;
    }
    expect(ran_out(), malformed);
  }

 private:
  void advance(uint64_t size) { position_ += std::min<uint64_t>(size, bytes_.size() + 1); }

  uint8_t read_byte() {
    return position_++ < bytes_.size() ? static_cast<uint8_t>(bytes_[position_ - 1]) : 0;
  }

  uint64_t read_varint() {
    uint64_t value = 0;
    unsigned shift = 0;
    for (uint8_t byte = 0x80; byte >= 0x80; shift += 7) {
      expect(shift < 64, malformed);
      byte = read_byte();
      value |= uint64_t{byte & 0x7FU} << shift;
    }
    return value;
  }

  void skip_elements(uint64_t count, std::initializer_list<unsigned> wires, int depth) {
    for (uint64_t i = 0; i < count && !ran_out(); ++i) {
      for (const unsigned number : wires) {
        // Unlike a boolean field, a boolean element takes a byte.
        const auto wire = static_cast<Wire>(number);
        skip(wire == Wire::True || wire == Wire::False ? Wire::Byte : wire, depth + 1);
      }
    }
  }

  ByteSpan bytes_;
  size_t position_ = 0;
};

// Reads the part that only pages of this type have.
void read_details(ThriftReader& input, Wire details, PageType type, PageHeader& header) {
  const bool is_v1 = type == PageType::Data;
  const bool is_v2 = type == PageType::DataV2;
  input.read_struct(details, [&](int64_t id, Wire wire) {
    if (id == 1) {
      header.value_count = input.read_size(wire);
    } else if (id == (is_v2 ? 4 : 2)) {
      header.encoding = input.read_encoding(wire);
    } else if (is_v1 && id == 3) {
      header.definition_encoding = input.read_encoding(wire);
    } else if (is_v1 && id == 4) {
      header.repetition_encoding = input.read_encoding(wire);
    } else if (is_v2 && id == 5) {
      header.definition_size = input.read_size(wire);
    } else if (is_v2 && id == 6) {
      header.repetition_size = input.read_size(wire);
    } else if (is_v2 && id == 7 && wire == Wire::False) {
      header.is_compressed = false;
    } else {
      input.skip(wire);
    }
  });
}

}  // namespace

std::optional<PageHeader> parse_page_header(ByteSpan bytes) {
  ThriftReader input(bytes);
  PageHeader header;
  unsigned required_fields = 0;
  PageType detailed_type = PageType::Index;
  input.read_struct(Wire::Struct, [&](int64_t id, Wire wire) {
    required_fields |= id >= 1 && id <= 3 ? 1U << (id - 1) : 0;
    if (id == 1) {
      header.type = static_cast<PageType>(input.read_integer(wire));
    } else if (id == 2) {
      header.uncompressed_size = input.read_size(wire);
    } else if (id == 3) {
      header.stored_size = input.read_size(wire);
    } else if (id == 4) {
      header.checksum = input.read_integer(wire);
    } else if (id == 5 || id == 7 || id == 8) {
      detailed_type = static_cast<PageType>(id - 5);
      read_details(input, wire, detailed_type, header);
    } else {
      input.skip(wire);
    }
  });
  if (input.ran_out()) {
    return std::nullopt;
  }
  expect(required_fields == 0b111 && header.type == detailed_type, malformed);
  header.header_size = static_cast<uint32_t>(input.position());
  return header;
}

}  // namespace trawl::pq

#include "storage/parquet/page_header.h"

#include "storage/parquet/thrift_reader.h"

namespace trawl::pq {
namespace {

constexpr std::string_view malformed = "a page header is malformed";

uint32_t read_size(ThriftReader& input, Wire wire) {
  const int32_t size = input.read_int32(wire);
  expect(size >= 0 || input.ran_out(), "a page header states a negative size");
  return size;
}

PageEncoding read_encoding(ThriftReader& input, Wire wire) {
  return static_cast<PageEncoding>(input.read_int32(wire));
}

// Reads the part that only pages of this type have.
void read_details(ThriftReader& input, Wire details, PageType type, PageHeader& header) {
  const bool is_v1 = type == PageType::Data;
  const bool is_v2 = type == PageType::DataV2;
  input.read_struct(details, [&](int64_t id, Wire wire) {
    if (id == 1) {
      header.value_count = read_size(input, wire);
    } else if (id == (is_v2 ? 4 : 2)) {
      header.encoding = read_encoding(input, wire);
    } else if (is_v1 && id == 3) {
      header.definition_encoding = read_encoding(input, wire);
    } else if (is_v1 && id == 4) {
      header.repetition_encoding = read_encoding(input, wire);
    } else if (is_v2 && id == 5) {
      header.definition_size = read_size(input, wire);
    } else if (is_v2 && id == 6) {
      header.repetition_size = read_size(input, wire);
    } else if (is_v2 && id == 7 && wire == Wire::False) {
      header.is_compressed = false;
    } else {
      input.skip(wire);
    }
  });
}

}  // namespace

std::optional<PageHeader> parse_page_header(ByteSpan bytes) {
  ThriftReader input(bytes, malformed);
  PageHeader header;
  unsigned required_fields = 0;
  PageType detailed_type = PageType::Index;
  input.read_struct(Wire::Struct, [&](int64_t id, Wire wire) {
    required_fields |= id >= 1 && id <= 3 ? 1U << (id - 1) : 0;
    if (id == 1) {
      header.type = static_cast<PageType>(input.read_int32(wire));
    } else if (id == 2) {
      header.uncompressed_size = read_size(input, wire);
    } else if (id == 3) {
      header.stored_size = read_size(input, wire);
    } else if (id == 4) {
      header.checksum = input.read_int32(wire);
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

#include "storage/avro/binary.h"

#include <utility>

#include "base/error.h"

namespace trawl::avro {
namespace {

void require(bool holds, std::string_view otherwise) {
  if (!holds) [[unlikely]] {
    throw error(sqlstate::bad_file_format, "{}", otherwise);
  }
}

constexpr std::string_view ends_early = "the Avro data ends in the middle of a value";

}  // namespace

int64_t Decoder::read_long() {
  uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    require(shift < 64, "an Avro integer is too long");
    const auto byte = static_cast<uint8_t>(read_fixed(1)[0]);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return static_cast<int64_t>((value >> 1U) ^ -(value & 1U));
    }
  }
}

std::string_view Decoder::read_fixed(size_t size) {
  require(size <= rest_.size(), ends_early);
  const std::string_view bytes(rest_.data(), size);
  rest_.remove_prefix(size);
  return bytes;
}

const Node& Decoder::read_branch(const Node& type) {
  if (type.kind != Kind::Union) {
    return type;
  }
  const auto branch = static_cast<uint64_t>(read_long());
  require(branch < type.children.size(), "an Avro union takes a branch that it does not have");
  return type.children[branch];
}

int64_t Decoder::read_integer(const Node& type) {
  require_kind(type.kind == Kind::Int || type.kind == Kind::Long);
  return read_long();
}

int32_t Decoder::read_int32(const Node& type) {
  const int64_t value = read_integer(type);
  require(value >= INT32_MIN && value <= INT32_MAX, "an Avro int has more than 32 bits");
  return static_cast<int32_t>(value);
}

bool Decoder::read_boolean(const Node& type) {
  require_kind(type.kind == Kind::Boolean);
  return read_fixed(1)[0] != 0;
}

std::string_view Decoder::read_string(const Node& type) {
  if (type.kind == Kind::Fixed) {
    return read_fixed(type.size);
  }
  require_kind(type.kind == Kind::Bytes || type.kind == Kind::String);
  return read_bytes();
}

void Decoder::skip(const Node& type) {
  switch (type.kind) {
    case Kind::Null:
      return;
    case Kind::Boolean:
      read_fixed(1);
      return;
    case Kind::Int:
    case Kind::Long:
    case Kind::Enum:
      read_long();
      return;
    case Kind::Float:
      read_fixed(sizeof(float));
      return;
    case Kind::Double:
      read_fixed(sizeof(double));
      return;
    case Kind::Bytes:
    case Kind::String:
    case Kind::Fixed:
      read_string(type);
      return;
    case Kind::Record:
      count_values(type.children.size());
      for (const Node& field : type.children) {
        skip(field);
      }
      return;
    case Kind::Array:
    case Kind::Map:
      read_blocks([&] {
        if (type.kind == Kind::Map) {
          read_bytes();
        }
        skip(type.children[0]);
      });
      return;
    case Kind::Union:
      skip(read_branch(type));
      return;
  }
}

void Decoder::require_kind(bool holds) {
  require(holds, "an Avro field has the wrong type");
}

void Decoder::count_values(uint64_t count) {
  if (count > values_left_) {
    throw error(sqlstate::limit_exceeded, "the Avro data has more than {} values for each byte",
                values_per_byte);
  }
  values_left_ -= count;
}

uint64_t Decoder::read_block_count() {
  const int64_t stated = read_long();
  auto count = static_cast<uint64_t>(stated);
  if (stated < 0) {
    count = -count;
    read_long();  // the block's size in bytes
  }
  require(count <= rest_.size(), ends_early);
  return count;
}

void Encoder::write_long(int64_t value) {
  uint64_t rest = (static_cast<uint64_t>(value) << 1U) ^ (value < 0 ? UINT64_MAX : 0);
  for (; rest >= 0x80; rest >>= 7U) {
    bytes_ += static_cast<char>(rest | 0x80U);
  }
  bytes_ += static_cast<char>(rest);
}

void Encoder::write_bytes(std::string_view bytes) {
  write_long(static_cast<int64_t>(bytes.size()));
  write_fixed(bytes);
}

std::string Encoder::finish() {
  return std::exchange(bytes_, {});
}

}  // namespace trawl::avro

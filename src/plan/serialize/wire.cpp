// A stored plan is:
//
//   magic      8 bytes    "TRAWLPLN"
//   version    4 bytes    raised only for a change that old readers would misread
//   body                  see write_plan.cpp
//   checksum   4 bytes    the CRC-32 (as in zlib) of all that precedes it
//
// Fixed-size numbers are little-endian. The body is made of:
//
//   unsigned   seven bits a byte, the lowest first; the top bit says that more follow
//   signed     an unsigned: 0, -1, 1, -2 as 0, 1, 2, 3
//   double     8 bytes, IEEE 754
//   string     an unsigned size, and the bytes
//   symbol     an unsigned index among the symbols so far; a new one's is followed by its string

#include "plan/serialize/wire.h"

#include <zlib.h>

#include <algorithm>
#include <bit>

namespace trawl::serial {
namespace {

constexpr std::string_view magic = "TRAWLPLN";
constexpr size_t header_size = magic.size() + sizeof(format_version);
constexpr size_t checksum_size = sizeof(uint32_t);
constexpr size_t max_size = size_t{1} << 30U;
constexpr size_t max_depth = 4000;
constexpr UInt128 any_unsigned = ~UInt128{0};

template <class Number>
void append_fixed(std::string& bytes, Number number) {
  for (size_t i = 0; i < sizeof(Number); ++i) {
    bytes += static_cast<char>(number >> (8 * i));
  }
}

template <class Number>
Number load_fixed(std::string_view bytes) {
  Number number = 0;
  for (size_t i = 0; i < sizeof(Number); ++i) {
    number |= Number{static_cast<uint8_t>(bytes[i])} << (8 * i);
  }
  return number;
}

uint32_t checksum_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void check_size(size_t size) {
  if (size > max_size) {
    throw error(sqlstate::limit_exceeded, "a serialized plan cannot be larger than 1 GB");
  }
}

bool is_symbol_character(char character) {
  return character > ' ' && character <= '~';
}

}  // namespace

void fail_damaged(std::string_view fault) {
  throw error(sqlstate::invalid_binary_representation, "the serialized plan is damaged: {}", fault);
}

void fail_unknown(std::string_view what) {
  throw error(sqlstate::feature_not_supported, "the serialized plan has an unknown {}", what)
      .with_hint("It may come from a newer release of Trawl.");
}

Nesting::Nesting(size_t& depth) : depth_(depth) {
  if (depth_ == max_depth) {
    throw error(sqlstate::statement_too_complex,
                "a serialized plan cannot be nested more than {} levels deep", max_depth);
  }
  ++depth_;
}

WireWriter::WireWriter() : bytes_(magic) {
  append_fixed(bytes_, format_version);
}

void WireWriter::put_unsigned(UInt128 number) {
  for (; number >= 0x80; number >>= 7U) {
    bytes_ += static_cast<char>(number | 0x80U);
  }
  bytes_ += static_cast<char>(number);
  check_size(bytes_.size());
}

void WireWriter::put_signed(Int128 number) {
  const UInt128 doubled = static_cast<UInt128>(number) << 1U;
  put_unsigned(number < 0 ? ~doubled : doubled);
}

void WireWriter::put_double(double number) {
  append_fixed(bytes_, std::bit_cast<uint64_t>(number));
}

void WireWriter::put_string(std::string_view bytes) {
  put_unsigned(bytes.size());
  bytes_ += bytes;
}

void WireWriter::put_symbol(std::string_view name) {
  const auto [entry, is_new] = symbols_.emplace(name, symbols_.size());
  put_unsigned(entry->second);
  if (is_new) {
    put_string(name);
  }
}

std::string WireWriter::finish() && {
  append_fixed(bytes_, checksum_of(bytes_));
  check_size(bytes_.size());
  return std::move(bytes_);
}

WireReader::WireReader(std::string_view bytes) {
  if (!magic.starts_with(bytes.substr(0, magic.size()))) {
    throw error(sqlstate::invalid_binary_representation, "these bytes are not a serialized plan");
  }
  require(bytes.size() >= header_size + checksum_size, "it is cut short");
  check_size(bytes.size());
  const auto version = load_fixed<uint32_t>(bytes.substr(magic.size()));
  if (version == 0 || version > format_version) {
    fail_unknown(fmt::format("version, {}; this release reads up to {}", version, format_version));
  }
  const std::string_view covered = bytes.substr(0, bytes.size() - checksum_size);
  require(load_fixed<uint32_t>(bytes.substr(covered.size())) == checksum_of(covered),
          "its checksum does not match, so it was changed or cut short");
  rest_ = covered.substr(header_size);
}

std::string_view WireReader::take(size_t size) {
  require(size <= rest_.size(), "it is cut short");
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

UInt128 WireReader::get_unsigned(UInt128 most) {
  UInt128 number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(take(1).front());
    const UInt128 bits = byte & 0x7fU;
    require(shift < 128 && bits << shift >> shift == bits, "a number is too long");
    number |= bits << shift;
    if (byte < 0x80) {
      require(number <= most, "a number is out of range");
      return number;
    }
  }
}

Int128 WireReader::get_signed(Int128 least, Int128 most) {
  const UInt128 folded = get_unsigned(any_unsigned);
  const auto number = static_cast<Int128>((folded & 1U) != 0 ? ~(folded >> 1U) : folded >> 1U);
  require(number >= least && number <= most, "a number is out of range");
  return number;
}

size_t WireReader::get_count() {
  const UInt128 count = get_unsigned(any_unsigned);
  require(count <= rest_.size(), "it is cut short");
  return static_cast<size_t>(count);
}

double WireReader::get_double() {
  return std::bit_cast<double>(load_fixed<uint64_t>(take(sizeof(double))));
}

std::string_view WireReader::get_string() {
  return take(get_count());
}

std::string_view WireReader::get_symbol() {
  const auto index = static_cast<size_t>(get_unsigned(symbols_.size()));
  if (index == symbols_.size()) {
    symbols_.push_back(get_string());
    require(std::ranges::all_of(symbols_.back(), is_symbol_character), "a symbol is not a name");
  }
  return symbols_[index];
}

}  // namespace trawl::serial

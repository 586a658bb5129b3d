// Feeds arbitrary bytes to all that parses a Parquet page. An Error is a fine answer. A sanitizer's
// report is not, nor is a disagreement between two ways of decoding the same bytes.
//
// An input is four bytes of choices, a seed for the rows to pick, and then the page.

#include <snappy.h>

#include <algorithm>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "checks.h"
#include "column/physical.h"
#include "storage/parquet/chunk_directory.h"
#include "storage/parquet/levels.h"
#include "storage/parquet/lzo.h"
#include "storage/parquet/page_decoder.h"
#include "storage/parquet/page_header.h"
#include "storage/parquet/rle_decoder.h"
#include "storage/parquet/snappy.h"

namespace trawl::pq {
namespace {

struct Input {
  uint8_t target;
  uint8_t kind;
  uint8_t variant;
  uint8_t size;
  uint8_t seed;
  SharedBytes page;

  // Mostly few, since a short page seldom holds more.
  uint32_t value_count() const { return size < 192 ? size + 1 : (size - 191) * 67; }
};

using fuzz::require;

SharedBytes padded_copy(const void* bytes, size_t size) {
  Buffer buffer(size);
  std::copy_n(static_cast<const std::byte*>(bytes), size, buffer.data());
  return share_bytes(std::move(buffer));
}

std::string_view as_text(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Calls `read` with ascending selections of every density.
template <class Read>
void pick_rows(const Input& input, const Read& read) {
  std::minstd_rand random(input.seed + 1);
  for (uint32_t first = random() % 4; first < input.value_count();) {
    const uint32_t extent = 1 + (random() % (input.value_count() - first));
    const uint32_t one_in = 1U << (random() % 6);
    Array<Row> offsets;
    for (Row i = 0; i < extent; ++i) {
      if (i == 0 || random() % one_in == 0) {
        offsets.push_back(i);
      }
    }
    read(RowSet::of(first, offsets.first(offsets.size())));
    first += extent + (random() % 16);
  }
}

// `open()` gives a function that reads rows. Whatever can be read whole must be the same when
// picked, and picking is tried on the rest too.
template <class Open>
void compare_picking_with_reading_all(const Input& input, const Open& open) {
  std::vector<std::string> all;
  try {
    all = open()(RowSet::range(0, input.value_count()));
  } catch (const Error&) {
    const auto read = open();
    pick_rows(input, read);
    return;
  }
  try {
    const auto read = open();
    pick_rows(input, [&](const RowSet& rows) {
      const std::vector<std::string> picked = read(rows);
      for (size_t i = 0; i < rows.size; ++i) {
        require(picked[i] == all[rows[i]], "a picked value differs");
      }
    });
  } catch (const Error&) {
    require(false, "picking fails where reading all does not");
  }
}

void fuzz_footer(const Input& input) {
  const ChunkDirectory directory(input.page.bytes);
  require(ChunkDirectory(directory.rest_of_footer()).groups().empty(), "row groups are left over");
  for (size_t group = 0; group < directory.groups().size(); ++group) {
    for (size_t chunk = 0; chunk < directory.groups()[group].chunk_count; ++chunk) {
      const std::string min(directory.entry(group, chunk).bounds.min.value_or(""));
      require(min.size() < input.page.bytes.size(), "a bound is longer than the footer");
    }
  }
}

void fuzz_header(const Input& input) {
  if (const auto header = parse_page_header(input.page.bytes)) {
    require(header->header_size <= input.page.bytes.size(), "a header is longer than its input");
    require(!parse_page_header(input.page.bytes.first(header->header_size - 1)),
            "a header that is cut short is accepted");
  }
}

const LeafFormat& choose_format(uint8_t choice) {
  using enum StoredType;
  constexpr size_t view = sizeof(StringView);
  static const LeafFormat formats[] = {
      {Boolean, 1, Conversion::None, TypeId::Boolean},
      {Int32, 4, Conversion::None, TypeId::Int32},
      {Int32, 4, Conversion::SmallInteger, TypeId::Int8},
      {Int32, 4, Conversion::Milliseconds, TypeId::Time},
      {Int64, 8, Conversion::Unsigned64, TypeId::UInt64},
      {Int64, 8, Conversion::Milliseconds, TypeId::Timestamp},
      {Int96, 12, Conversion::JulianTime, TypeId::Timestamp},
      {Float, 4, Conversion::None, TypeId::Float32},
      {Double, 8, Conversion::None, TypeId::Float64},
      {Bytes, view, Conversion::None, TypeId::Binary},
      {Bytes, view, Conversion::BigEndian, Type::decimal(38, 2)},
      {FixedBytes, 3, Conversion::BigEndian, Type::decimal(6, 2)},
      {FixedBytes, 20, Conversion::BigEndian, Type::decimal(38, 2)},
      {FixedBytes, 2, Conversion::Half, TypeId::Float16},
      {FixedBytes, 16, Conversion::Uuid, TypeId::Uuid},
      {FixedBytes, 12, Conversion::Interval, TypeId::Interval},
      {FixedBytes, 13, Conversion::FixedString, TypeId::Binary},
  };
  return formats[choice % std::size(formats)];
}

std::vector<std::string> read_values(PageDecoder& decoder, const LeafFormat& format,
                                     const RowSet& rows) {
  const Buffer stored(rows.size * format.stored_size);
  decoder.read(rows, stored.data());
  const Buffer converted(rows.size * value_size(format.type.physical()));
  convert_values(format, stored.data(), rows.size, converted.data());
  std::vector<std::string> values;
  for (size_t i = 0; i < rows.size; ++i) {
    const std::byte* value = stored.data() + (i * format.stored_size);
    values.emplace_back(format.stored == StoredType::Bytes
                            ? reinterpret_cast<const StringView*>(value)->text()
                            : as_text({value, format.stored_size}));
  }
  return values;
}

void compare_values(const Input& input, const LeafFormat& format, PageEncoding encoding) {
  const auto account = std::make_shared<MemoryAccount>();
  account->set_limit(16 << 20);
  compare_picking_with_reading_all(input, [&] {
    const std::shared_ptr decoder =
        make_page_decoder(format, encoding, input.page, input.value_count(), account);
    return [decoder, &format](const RowSet& rows) { return read_values(*decoder, format, rows); };
  });
}

void fuzz_values(const Input& input) {
  compare_values(input, choose_format(input.kind), static_cast<PageEncoding>(input.variant % 12));
}

// Random bytes seldom have offsets that fit their vectors. So this lays out a page, fills it from
// the input, and may then damage a byte.
void fuzz_alp(const Input& input) {
  static const LeafFormat formats[] = {{StoredType::Float, 4, Conversion::None, TypeId::Float32},
                                       {StoredType::Double, 8, Conversion::None, TypeId::Float64}};
  const LeafFormat& format = formats[input.kind % 2];
  const size_t log_size = 3 + (input.kind / 2 % 13);
  const size_t vector_size = size_t{1} << log_size;
  const size_t count = input.value_count();
  std::minstd_rand random(input.seed + 1);
  const auto put = [](std::string& bytes, uint64_t value, size_t size) {
    bytes.append(reinterpret_cast<const char*>(&value), size);
  };
  std::string page(2, '\0');
  put(page, log_size, 1);
  put(page, count, 4);
  std::string vectors;
  const auto fill = [&](size_t size) {
    const std::string_view bytes = as_text(input.page.bytes);
    for (size_t i = 0; i < size; ++i) {
      vectors += bytes.empty() ? '\0' : bytes[vectors.size() % bytes.size()];
    }
  };
  for (size_t first = 0; first < count; first += vector_size) {
    const size_t size = std::min(vector_size, count - first);
    const size_t exponent = random() % (format.stored_size == 4 ? 11 : 19);
    const size_t exceptions = random() % (size + 1);
    const size_t width = random() % ((8 * format.stored_size) + 1);
    put(page, (4 * ceil_divide(count, vector_size)) + vectors.size(), 4);
    put(vectors, exponent, 1);
    put(vectors, random() % (exponent + 1), 1);
    put(vectors, exceptions, 2);
    fill(format.stored_size);
    put(vectors, width, 1);
    fill(((size * width) + 7) / 8);
    for (size_t i = 0; i < exceptions; ++i) {
      put(vectors, random() % size, 2);
    }
    fill(exceptions * format.stored_size);
  }
  page += vectors;
  page[random() % page.size()] ^= static_cast<char>(input.variant);
  Input laid_out = input;
  laid_out.page = padded_copy(page.data(), page.size());
  compare_values(laid_out, format, PageEncoding::Alp);
}

void fuzz_codes(const Input& input) {
  compare_picking_with_reading_all(input, [&] {
    const auto decoder = std::make_shared<RleDecoder>(input.page.bytes, input.kind % 34);
    return [decoder](const RowSet& rows) {
      Array<uint32_t> codes(rows.size);
      decoder->read(rows, codes.data());
      std::vector<std::string> values;
      for (const uint32_t code : codes) {
        require(code <= decoder->value_mask(), "a code is wider than its page says");
        values.push_back(std::to_string(code));
      }
      return values;
    };
  });
}

void fuzz_levels(const Input& input) {
  const uint32_t count = input.value_count();
  const uint32_t max_level = 1 + (input.kind % 9);
  const bool is_repetition = input.variant % 2 == 0;
  EncodedLevels encoded{PageEncoding::Rle, input.page.bytes};
  if (input.variant % 8 >= 6) {
    // The page reader cuts these to their size.
    const size_t bits = size_t{count} * std::bit_width(max_level);
    encoded = {PageEncoding::BitPacked, ByteReader(input.page.bytes).take((bits + 7) / 8)};
  }
  if (is_repetition) {
    RepetitionLevels levels(nullptr);
    levels.decode(encoded, max_level, count);
    const Rows starts = levels.row_starts();
    require(std::ranges::is_sorted(starts) && starts.back() == count, "rows start out of order");
    Array<Level> all;
    levels.append_to(all, 0, count);
    require(std::ranges::count(all, 0) + 1 == std::ssize(starts), "rows do not follow the levels");
    return;
  }
  DefinitionLevels levels(nullptr);
  levels.decode(encoded, max_level, count);
  for (uint32_t slot = 0; !levels.all_have_values() && slot < count; ++slot) {
    require(levels.rank(slot + 1) - levels.rank(slot) == (levels.level(slot) == max_level),
            "ranks do not follow the levels");
  }
}

void compare_with_libsnappy(const SharedBytes& stream) {
  const std::string_view bytes = as_text(stream.bytes);
  size_t size = 0;
  if (!snappy::GetUncompressedLength(bytes.data(), bytes.size(), &size) || size > (1U << 20U)) {
    return;
  }
  std::string expected;
  const bool is_valid = snappy::Uncompress(bytes.data(), bytes.size(), &expected);
  const Buffer output(size);
  require(inflate_snappy(stream.bytes, {output.data(), size}, best_snappy_decoder()) == is_valid,
          "libsnappy judges a stream otherwise");
  require(!is_valid || as_text({output.data(), size}) == expected, "libsnappy gives other bytes");

  const Buffer start(size / 3);
  const bool has_start = inflate_snappy_start(stream.bytes, {start.data(), start.size()});
  require(!is_valid || !has_start || expected.starts_with(as_text({start.data(), start.size()})),
          "the start of a stream differs from the whole");
}

void fuzz_snappy(const Input& input) {
  compare_with_libsnappy(input.page);
}

// The fast path starts only in a long stream, and random bytes are seldom one. So this makes one
// from the input, and may then damage a byte.
void fuzz_long_snappy(const Input& input) {
  const std::string_view bytes = as_text(input.page.bytes);
  std::minstd_rand random(input.seed + 1);
  std::string text;
  while (!bytes.empty() && text.size() < size_t{input.size} * 32) {
    text += bytes.substr(random() % bytes.size(), 1 + (random() % (1 + input.kind)));
  }
  std::string stream;
  snappy::Compress(text.data(), text.size(), &stream);
  stream[random() % stream.size()] ^= static_cast<char>(input.variant);
  compare_with_libsnappy(padded_copy(stream.data(), stream.size()));
}

// Neither side has padding, so ASan sees the first stray byte.
void fuzz_lzo(const Input& input) {
  const std::vector page(input.page.bytes.begin(), input.page.bytes.end());
  const size_t size = input.size + (input.kind < 128 ? 0 : (input.kind - 128) * 512);
  std::vector<std::byte> over_zeros(size);
  if (inflate_lzo(page, over_zeros)) {
    std::vector over_ones(size, std::byte{0xFF});
    require(inflate_lzo(page, over_ones) && over_ones == over_zeros,
            "LZO's output depends on what the memory held");
  }
}

}  // namespace
}  // namespace trawl::pq

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace trawl::pq;
  constexpr void (*targets[])(const Input&) = {fuzz_header, fuzz_values, fuzz_codes,
                                               fuzz_levels, fuzz_snappy, fuzz_long_snappy,
                                               fuzz_alp,    fuzz_lzo,    fuzz_footer};
  if (size < 5) {
    return 0;
  }
  const Input input{data[0], data[1], data[2], data[3], data[4], padded_copy(data + 5, size - 5)};
  trawl::fuzz::accepts([&] { targets[input.target % std::size(targets)](input); });
  return 0;
}

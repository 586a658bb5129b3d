// The numbers are the ids of fields in parquet.thrift. As Thrift has it, a field of an unexpected
// type is passed over: some writers have given free ids meanings of their own.

#include "storage/parquet/chunk_directory.h"

#include <algorithm>
#include <array>
#include <utility>

#include "storage/parquet/page_header.h"
#include "storage/parquet/thrift_reader.h"

namespace trawl::pq {
namespace {

constexpr std::string_view malformed = "its footer is malformed";

Codec codec_of(int64_t number) {
  constexpr std::array codecs = {Codec::None,   Codec::Snappy,    Codec::Gzip, Codec::Lzo,
                                 Codec::Brotli, Codec::Lz4Hadoop, Codec::Zstd, Codec::Lz4Raw};
  return number >= 0 && number < std::ssize(codecs) ? codecs[number] : Codec::Unsupported;
}

bool is_code_encoding(PageEncoding encoding) {
  return encoding == PageEncoding::RleDictionary || encoding == PageEncoding::PlainDictionary;
}

// The list does not say which page has which, so PLAIN may or may not be the dictionary's own.
ChunkEntry::Pages read_encodings(ThriftReader& input) {
  bool has_codes = false;
  bool has_others = false;
  input.read_list(Wire::List, [&](Wire wire) {
    const auto encoding = static_cast<PageEncoding>(input.read_integer(wire));
    const bool is_for_levels = encoding == PageEncoding::Rle || encoding == PageEncoding::BitPacked;
    (is_code_encoding(encoding) ? has_codes : has_others) |= !is_for_levels;
  });
  return has_codes && !has_others ? ChunkEntry::Pages::OnlyCodes : ChunkEntry::Pages::Unknown;
}

ChunkEntry::Pages read_encoding_counts(ThriftReader& input) {
  auto pages = ChunkEntry::Pages::Unknown;
  input.read_list(Wire::List, [&](Wire element) {
    auto type = PageType::Data;
    auto encoding = PageEncoding::Plain;
    input.read_struct(element, [&](int64_t id, Wire wire) {
      if (id == 1) {
        type = static_cast<PageType>(input.read_integer(wire));
      } else if (id == 2) {
        encoding = static_cast<PageEncoding>(input.read_integer(wire));
      } else {
        input.skip(wire);
      }
    });
    if (type != PageType::Dictionary) {
      pages = std::max(pages, is_code_encoding(encoding) ? ChunkEntry::Pages::OnlyCodes
                                                         : ChunkEntry::Pages::SomePlain);
    }
  });
  return pages;
}

void read_statistics(ThriftReader& input, ChunkEntry& entry) {
  input.read_struct(Wire::Struct, [&](int64_t id, Wire wire) {
    if (wire == Wire::Binary && (id == 1 || id == 2)) {
      (id == 1 ? entry.signed_bounds.max : entry.signed_bounds.min) = input.read_binary(wire);
    } else if (wire == Wire::Binary && (id == 5 || id == 6)) {
      (id == 5 ? entry.bounds.max : entry.bounds.min) = input.read_binary(wire);
    } else if (wire == Wire::Int64 && id == 3) {
      entry.null_count = input.read_integer(wire);
    } else {
      input.skip(wire);
    }
  });
}

// The integer fields of a struct, by id.
class Integers {
 public:
  // Consumes the field, whatever its type.
  void read(ThriftReader& input, int64_t id, Wire wire) {
    if (ThriftReader::is_integer(wire) && id >= 0 && id < std::ssize(values_)) {
      values_[id] = input.read_integer(wire);
    } else {
      input.skip(wire);
    }
  }

  int64_t required(size_t id) const {
    const std::optional<int64_t> value = values_[id];
    if (!value) {
      damaged(malformed);
    }
    return *value;
  }
  int64_t or_zero(size_t id) const { return values_[id].value_or(0); }

 private:
  std::array<std::optional<int64_t>, 16> values_;
};

void read_column_metadata(ThriftReader& input, ChunkEntry& entry) {
  Integers integers;
  auto listed = ChunkEntry::Pages::Unknown;
  input.read_struct(Wire::Struct, [&](int64_t id, Wire wire) {
    if (id == 2 && wire == Wire::List) {
      listed = read_encodings(input);
    } else if (id == 12 && wire == Wire::Struct) {
      read_statistics(input, entry);
    } else if (id == 13 && wire == Wire::List) {
      entry.pages = read_encoding_counts(input);
    } else {
      integers.read(input, id, wire);
    }
  });
  entry.pages = entry.pages == ChunkEntry::Pages::Unknown ? listed : entry.pages;
  entry.physical_type = integers.required(1);
  entry.codec = codec_of(integers.required(4));
  entry.value_count = integers.required(5);
  entry.uncompressed_size = integers.required(6);
  entry.data = {integers.required(9), integers.required(7)};
  if (const int64_t dictionary_offset = integers.or_zero(11); dictionary_offset > 0) {
    entry.data.offset = std::min(entry.data.offset, dictionary_offset);
  }
  entry.bloom_filter = {integers.or_zero(14), integers.or_zero(15)};
}

// `origin` is where offsets count from.
ChunkDirectory::Group skim_group(ThriftReader& input, Wire group, size_t origin,
                                 std::vector<uint32_t>& chunk_starts) {
  const size_t first_chunk = chunk_starts.size();
  Integers integers;
  input.read_struct(group, [&](int64_t id, Wire wire) {
    if (id != 1 || wire != Wire::List) {
      return integers.read(input, id, wire);
    }
    input.read_list(wire, [&](Wire chunk) {
      expect(chunk == Wire::Struct, malformed);
      chunk_starts.push_back(static_cast<uint32_t>(input.position() - origin));
      input.skip(chunk);
    });
  });
  return {integers.required(3), first_chunk, chunk_starts.size() - first_chunk};
}

}  // namespace

ChunkDirectory::ChunkDirectory(ByteSpan footer) {
  ThriftReader input(footer, malformed);
  size_t begin = 0;
  size_t end = 0;
  input.read_struct(Wire::Struct, [&](int64_t id, Wire wire) {
    if (id != 4) {
      return input.skip(wire);
    }
    expect(end == 0, malformed);
    begin = input.position();
    input.read_list(wire, [&](Wire group) {
      groups_.push_back(skim_group(input, group, begin, chunk_starts_));
    });
    end = input.position();
  });
  expect(end > 0 && !input.ran_out(), malformed);
  list_.assign(&footer[begin], &footer[end]);
  rest_.assign(footer.data(), &footer[begin]);
  rest_.push_back(static_cast<std::byte>(Wire::Struct));  // The head of an empty list.
  rest_.insert(rest_.end(), &footer[end], footer.data() + footer.size());
}

ChunkEntry ChunkDirectory::entry(size_t group, size_t chunk) const {
  ThriftReader input(ByteSpan(list_).subspan(chunk_starts_[groups_[group].first_chunk + chunk]),
                     malformed);
  ChunkEntry entry;
  Integers integers;
  input.read_struct(Wire::Struct, [&](int64_t id, Wire wire) {
    if (id == 1 && wire == Wire::Binary) {
      entry.is_in_other_file = !input.read_binary(wire).empty();
    } else if (id == 3 && wire == Wire::Struct) {
      read_column_metadata(input, entry);
    } else {
      integers.read(input, id, wire);
    }
  });
  entry.offset_index = {integers.or_zero(4), integers.or_zero(5)};
  entry.column_index = {integers.or_zero(6), integers.or_zero(7)};
  return entry;
}

size_t ChunkDirectory::memory_size() const {
  return list_.size() + rest_.size() + (groups_.capacity() * sizeof(Group)) +
         (chunk_starts_.capacity() * sizeof(uint32_t));
}

}  // namespace trawl::pq

#include "storage/parquet/write/file_assembler.h"

#include "storage/parquet/page_header.h"
#include "storage/parquet/write/chunk_statistics.h"

namespace trawl::pq {
namespace {

constexpr std::string_view magic = "PAR1";

std::string encode_offset_index(const EncodedChunk& chunk, int64_t start) {
  ThriftWriter out;
  out.list(1, Wire::Struct, chunk.pages.size());
  for (const EncodedChunk::Page& page : chunk.pages) {
    out.struct_element([&] {
      out.i64(1, start + page.offset);
      out.i32(2, page.size);
      out.i64(3, page.first_row);
    });
  }
  return out.finish();
}

void write_page_count(PageType type, PageEncoding encoding, size_t count, ThriftWriter& out) {
  out.struct_element([&] {
    out.i32(1, static_cast<int32_t>(type));
    out.i32(2, static_cast<int32_t>(encoding));
    out.i32(3, static_cast<int32_t>(count));
  });
}

}  // namespace

int64_t EncodedRowGroup::size() const {
  int64_t total = 0;
  for (const EncodedChunk& chunk : chunks) {
    total += std::ssize(chunk.bytes);
  }
  return total;
}

FileAssembler::FileAssembler(std::unique_ptr<OutputFile> file, const OutputSchema& schema)
    : file_(std::move(file)), schema_(schema) {
  result_.leaves.resize(schema.leaves().size());
  write(magic);
}

void FileAssembler::append(EncodedRowGroup group) {
  result_.rows += group.rows;
  result_.row_group_offsets.push_back(result_.size);
  std::vector<PlacedChunk>& placed = groups_.emplace_back(group.rows).chunks;
  for (size_t leaf = 0; leaf < group.chunks.size(); ++leaf) {
    EncodedChunk& chunk = group.chunks[leaf];
    const Array<char> bytes = std::move(chunk.bytes);
    result_.leaves[leaf].size += std::ssize(bytes);
    result_.leaves[leaf].summary.merge(chunk.summary);
    trim_for_statistics(chunk.summary);
    placed.push_back({std::move(chunk), write({bytes.data(), bytes.size()})});
  }
  for (PlacedChunk& chunk : placed) {
    chunk.bloom_filter = write(std::exchange(chunk.encoded.bloom_filter, {}));
  }
}

AssembledFile FileAssembler::finish() {
  write_page_indexes();
  const auto footer_size = static_cast<uint32_t>(write(encode_footer()).size);
  write({reinterpret_cast<const char*>(&footer_size), sizeof(footer_size)});
  write(magic);
  file_->append(unwritten_);
  file_->commit();
  return std::move(result_);
}

FileAssembler::Extent FileAssembler::write(std::string_view bytes) {
  constexpr size_t most_unwritten = 64 << 10;
  if (unwritten_.size() + bytes.size() > most_unwritten) {
    file_->append(unwritten_);
    unwritten_.clear();
  }
  if (bytes.size() > most_unwritten) {
    file_->append(bytes);
  } else {
    unwritten_ += bytes;
  }
  return {std::exchange(result_.size, result_.size + std::ssize(bytes)), std::ssize(bytes)};
}

void FileAssembler::write_page_indexes() {
  for (PlacedGroup& group : groups_) {
    for (PlacedChunk& chunk : group.chunks) {
      chunk.column_index = write(chunk.encoded.column_index);
    }
  }
  for (PlacedGroup& group : groups_) {
    for (PlacedChunk& chunk : group.chunks) {
      chunk.offset_index = write(encode_offset_index(chunk.encoded, chunk.pages.offset));
    }
  }
}

std::string FileAssembler::encode_footer() const {
  ThriftWriter out;
  out.i32(1, 1);
  schema_.write(2, out);
  out.i64(3, result_.rows);
  out.list(4, Wire::Struct, groups_.size());
  for (const PlacedGroup& group : groups_) {
    out.struct_element([&] { describe_group(group, out); });
  }
  out.binary(6, "Trawl version " TRAWL_VERSION);
  // Each leaf's bounds are in the order of its type.
  out.list(7, Wire::Struct, schema_.leaves().size());
  for (size_t leaf = 0; leaf < schema_.leaves().size(); ++leaf) {
    out.struct_element([&] { out.empty_structure(1); });
  }
  return out.finish();
}

// The fields of a RowGroup.
void FileAssembler::describe_group(const PlacedGroup& group, ThriftWriter& out) const {
  int64_t uncompressed_size = 0;
  int64_t size = 0;
  out.list(1, Wire::Struct, group.chunks.size());
  for (size_t leaf = 0; leaf < group.chunks.size(); ++leaf) {
    const PlacedChunk& chunk = group.chunks[leaf];
    uncompressed_size += chunk.encoded.uncompressed_size;
    size += chunk.pages.size;
    out.struct_element([&] {
      out.i64(2, 0);
      out.structure(3, [&] { describe_chunk(chunk, schema_.leaves()[leaf], out); });
      out.i64(4, chunk.offset_index.offset);
      out.i32(5, static_cast<int32_t>(chunk.offset_index.size));
      if (chunk.column_index.size > 0) {
        out.i64(6, chunk.column_index.offset);
        out.i32(7, static_cast<int32_t>(chunk.column_index.size));
      }
    });
  }
  out.i64(2, uncompressed_size);
  out.i64(3, group.rows);
  out.i64(5, group.chunks.front().pages.offset);
  out.i64(6, size);
}

// The fields of a ColumnMetaData.
void FileAssembler::describe_chunk(const PlacedChunk& chunk, const OutputLeaf& leaf,
                                   ThriftWriter& out) {
  const EncodedChunk& encoded = chunk.encoded;
  const bool has_dictionary = encoded.pages.front().offset > 0;
  out.i32(1, static_cast<int32_t>(leaf.stored));
  out.list(2, Wire::Int32, has_dictionary ? 3 : 2);
  out.integer_element(static_cast<int32_t>(PageEncoding::Plain));
  out.integer_element(static_cast<int32_t>(PageEncoding::Rle));
  if (has_dictionary) {
    out.integer_element(static_cast<int32_t>(PageEncoding::RleDictionary));
  }
  out.list(3, Wire::Binary, leaf.path.size());
  for (const std::string& name : leaf.path) {
    out.binary_element(name);
  }
  out.i32(4, static_cast<int32_t>(encoded.codec));
  out.i64(5, encoded.summary.count);
  out.i64(6, encoded.uncompressed_size);
  out.i64(7, chunk.pages.size);
  out.i64(9, chunk.pages.offset + encoded.pages.front().offset);
  if (has_dictionary) {
    out.i64(11, chunk.pages.offset);
  }
  if (encoded.has_statistics) {
    out.structure(12, [&] { write_statistics(encoded.summary, leaf, out); });
  }
  out.list(13, Wire::Struct, has_dictionary ? 2 : 1);
  if (has_dictionary) {
    write_page_count(PageType::Dictionary, PageEncoding::Plain, 1, out);
  }
  write_page_count(PageType::Data,
                   has_dictionary ? PageEncoding::RleDictionary : PageEncoding::Plain,
                   encoded.pages.size(), out);
  if (chunk.bloom_filter.size > 0) {
    out.i64(14, chunk.bloom_filter.offset);
    out.i32(15, static_cast<int32_t>(chunk.bloom_filter.size));
  }
}

}  // namespace trawl::pq

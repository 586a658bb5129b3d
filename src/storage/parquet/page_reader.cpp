// A data page's body is its repetition levels, its definition levels and its values. Version 1
// compresses the three together and puts a length before each kind of level. Version 2 compresses
// the values alone and has the lengths in the header.

#include "storage/parquet/page_reader.h"

#include <zlib.h>

#include <algorithm>
#include <bit>

namespace trawl::pq {
namespace {

// Enough for most headers, so that reading a body brings the next header along.
constexpr size_t usual_header_size = 256;
constexpr size_t largest_header_size = 16 << 20;

EncodedLevels take_levels(ByteReader& body, PageEncoding encoding, uint32_t max_level,
                          uint64_t count) {
  if (max_level == 0) {
    return {};
  }
  if (encoding == PageEncoding::BitPacked) {
    return {encoding, body.take(ceil_divide<uint64_t>(count * std::bit_width(max_level), 8))};
  }
  expect(encoding == PageEncoding::Rle, "a page's levels have an unknown encoding");
  return {encoding, body.take(body.read<uint32_t>())};
}

}  // namespace

PageReader::PageReader(const ReadContext& context, const ChunkLocation& chunk, MaxLevels max_levels)
    : context_(context),
      codec_(chunk.codec),
      max_levels_(max_levels),
      next_offset_(chunk.offset),
      end_offset_(chunk.offset + chunk.size),
      values_left_(chunk.value_count) {}

SharedBytes PageReader::fetch(uint64_t offset, size_t size) {
  if (offset < fetched_offset_ || offset + size > fetched_offset_ + fetched_.bytes.size()) {
    const size_t wanted = std::max(size + usual_header_size, context_.file.cheap_read_size());
    fetched_ = {};
    Buffer buffer(std::min<uint64_t>(wanted, end_offset_ - offset), context_.account);
    context_.file.read(offset, {buffer.data(), buffer.size()});
    context_.counters.bytes_read += buffer.size();
    fetched_ = share_bytes(std::move(buffer));
    fetched_offset_ = offset;
  }
  return {fetched_.bytes.subspan(offset - fetched_offset_, size), fetched_.owner};
}

PageReader::Page PageReader::read_header() {
  const uint64_t available = end_offset_ - next_offset_;
  expect(available > 0, "the column has fewer values than the footer states");
  for (size_t size = usual_header_size;; size *= 8) {
    const SharedBytes input = fetch(next_offset_, std::min<uint64_t>(size, available));
    if (const auto header = parse_page_header(input.bytes)) {
      expect(header->stored_size <= available - header->header_size,
             "a page reaches beyond its column");
      const Page page{*header, next_offset_ + header->header_size};
      next_offset_ = page.body_offset + header->stored_size;
      return page;
    }
    expect(size < available && size < largest_header_size, "a page header is cut short");
  }
}

void PageReader::next_page() {
  expect(has_next_page(), "the column has fewer rows than the footer states");
  context_.counters.pages_skipped += page_.header.value_count > 0 && !levels_ ? 1 : 0;
  levels_.reset();
  levels_owner_.reset();
  values_.reset();
  while (true) {
    page_ = read_header();
    if (header().type == PageType::Dictionary) {
      expect(!dictionary_, "the column has two dictionaries");
      dictionary_ = page_;
    } else if (header().value_count > 0) {
      break;
    }
  }
  expect(header().value_count <= values_left_, "the column has more values than the footer states");
  values_left_ -= header().value_count;
}

SharedBytes PageReader::read_body(const Page& page) {
  SharedBytes body = fetch(page.body_offset, page.header.stored_size);
  if (page.header.checksum) {
    const auto* bytes = reinterpret_cast<const Bytef*>(body.bytes.data());
    expect(crc32_z(0, bytes, body.bytes.size()) == *page.header.checksum,
           "a page does not match its checksum");
  }
  ++context_.counters.pages_decoded;
  return body;
}

void PageReader::load_version_1() {
  const SharedBytes body =
      decompress(codec_, read_body(page_), header().uncompressed_size, context_.account);
  ByteReader reader(body.bytes);
  const uint32_t count = header().value_count;
  levels_ = {take_levels(reader, header().repetition_encoding, max_levels_.repetition, count),
             take_levels(reader, header().definition_encoding, max_levels_.definition, count)};
  values_ = {reader.rest(), body.owner};
}

const PageLevels& PageReader::levels() {
  if (levels_) {
    return *levels_;
  }
  if (header().type == PageType::Data) {
    load_version_1();
    return *levels_;
  }
  const size_t size = size_t{header().repetition_size} + header().definition_size;
  expect(size <= std::min(header().stored_size, header().uncompressed_size),
         "a page's levels are longer than the page");
  const SharedBytes input = fetch(page_.body_offset, size);
  levels_owner_ = input.owner;
  return levels_.emplace(PageLevels{{.bytes = input.bytes.first(header().repetition_size)},
                                    {.bytes = input.bytes.last(header().definition_size)}});
}

const SharedBytes& PageReader::values() {
  levels();
  if (!values_) {
    const size_t levels_size = size_t{header().repetition_size} + header().definition_size;
    SharedBytes body = read_body(page_);
    body.bytes = body.bytes.subspan(levels_size);
    values_ = decompress(header().is_compressed ? codec_ : Codec::None, body,
                         header().uncompressed_size - levels_size, context_.account);
  }
  return *values_;
}

std::optional<uint32_t> PageReader::dictionary_size() const {
  return dictionary_ ? std::optional(dictionary_->header.value_count) : std::nullopt;
}

DictionaryPage PageReader::read_dictionary() {
  if (!dictionary_) {
    damaged("a page refers to a dictionary that is missing");
  }
  const PageHeader& header = dictionary_->header;
  expect(header.encoding == PageEncoding::Plain || header.encoding == PageEncoding::PlainDictionary,
         "the dictionary has an unknown encoding");
  return {decompress(codec_, read_body(*dictionary_), header.uncompressed_size, context_.account),
          header.value_count};
}

}  // namespace trawl::pq

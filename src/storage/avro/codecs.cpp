#include "storage/avro/codecs.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <new>
#include <span>

#include "base/error.h"

namespace trawl::avro {
namespace {

constexpr size_t max_size = size_t{1} << 30U;

void require_intact(bool holds) {
  if (!holds) {
    throw error(sqlstate::bad_file_format, "the compressed data is damaged");
  }
}

void limit_size(size_t size, size_t most = max_size) {
  if (size > most) {
    throw error(sqlstate::limit_exceeded,
                "its metadata expands to more than 1 GB, or to more than 1,000 times its size");
  }
}

void require_memory(bool has_started) {
  if (!has_started) {
    throw std::bad_alloc();
  }
}

struct Progress {
  size_t room_left = 0;
  bool has_ended = false;
};

// `fill` has all the input, so it leaves room unused only where the data ends.
template <class Fill>
std::string expand(size_t input_size, size_t most, const Fill& fill) {
  limit_size(input_size);
  std::string output;
  while (true) {
    const size_t used = output.size();
    limit_size(used + 1, most);
    output.resize(std::min(std::max({2 * used, 4 * input_size, size_t{4096}}), most));
    const Progress progress = fill(std::span(output).subspan(used));
    if (progress.has_ended) {
      output.resize(output.size() - progress.room_left);
      return output;
    }
    require_intact(progress.room_left == 0);
  }
}

enum class Framing : int8_t { None = -MAX_WBITS, Gzip = MAX_WBITS + 16 };

std::string inflate_all(std::string_view input, Framing framing, size_t most) {
  z_stream stream{};
  require_memory(inflateInit2(&stream, static_cast<int>(framing)) == Z_OK);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  return expand(input.size(), most, [&](std::span<char> room) {
    stream.next_out = reinterpret_cast<Bytef*>(room.data());
    stream.avail_out = static_cast<uInt>(room.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    require_intact(status == Z_OK || status == Z_STREAM_END);
    return Progress{stream.avail_out, status == Z_STREAM_END};
  });
}

std::string decompress_zstd(std::string_view input, size_t most) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> stream(ZSTD_createDCtx(), ZSTD_freeDCtx);
  require_memory(stream != nullptr);
  ZSTD_inBuffer source{input.data(), input.size(), 0};
  return expand(input.size(), most, [&](std::span<char> room) {
    ZSTD_outBuffer target{room.data(), room.size(), 0};
    size_t status = 0;
    // Each call stops at the end of a frame, and there may be several.
    do {
      status = ZSTD_decompressStream(stream.get(), &target, &source);
      require_intact(ZSTD_isError(status) == 0);
    } while (source.pos < source.size && target.pos < target.size);
    return Progress{target.size - target.pos, status == 0 && source.pos == source.size};
  });
}

std::string decompress_bzip2(std::string_view input, size_t most) {
  bz_stream stream{};
  require_memory(BZ2_bzDecompressInit(&stream, 0, 0) == BZ_OK);
  const std::unique_ptr<bz_stream, int (*)(bz_stream*)> end(&stream, BZ2_bzDecompressEnd);
  stream.next_in = const_cast<char*>(input.data());
  stream.avail_in = static_cast<unsigned>(input.size());
  return expand(input.size(), most, [&](std::span<char> room) {
    stream.next_out = room.data();
    stream.avail_out = static_cast<unsigned>(room.size());
    const int status = BZ2_bzDecompress(&stream);
    require_intact(status == BZ_OK || status == BZ_STREAM_END);
    return Progress{stream.avail_out, status == BZ_STREAM_END};
  });
}

std::string decompress_xz(std::string_view input, size_t most) {
  lzma_stream stream{};
  require_memory(lzma_stream_decoder(&stream, max_size, 0) == LZMA_OK);
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> end(&stream, lzma_end);
  stream.next_in = reinterpret_cast<const uint8_t*>(input.data());
  stream.avail_in = input.size();
  return expand(input.size(), most, [&](std::span<char> room) {
    stream.next_out = reinterpret_cast<uint8_t*>(room.data());
    stream.avail_out = room.size();
    const lzma_ret status = lzma_code(&stream, LZMA_FINISH);
    require_intact(status == LZMA_OK || status == LZMA_STREAM_END);
    return Progress{stream.avail_out, status == LZMA_STREAM_END};
  });
}

// The block ends with the big-endian CRC-32 of what it holds.
std::string decompress_snappy(std::string_view input, size_t most) {
  require_intact(input.size() >= 4);
  const size_t body = input.size() - 4;
  size_t size = 0;
  require_intact(snappy::IsValidCompressedBuffer(input.data(), body) &&
                 snappy::GetUncompressedLength(input.data(), body, &size));
  limit_size(size, most);
  std::string output(size, '\0');
  require_intact(snappy::RawUncompress(input.data(), body, output.data()));
  uint32_t checksum = 0;
  for (const char byte : input.substr(body)) {
    checksum = (checksum << 8U) | static_cast<uint8_t>(byte);
  }
  require_intact(checksum == crc32_z(0, reinterpret_cast<const Bytef*>(output.data()), size));
  return output;
}

}  // namespace

size_t greatest_expansion(size_t file_size) {
  return std::clamp(1000 * file_size, size_t{32} << 20U, max_size);
}

std::string decompress_block(std::string_view codec, std::string_view block, size_t most) {
  if (codec == "null") {
    limit_size(block.size(), most);
    return std::string(block);
  }
  if (codec == "deflate") {
    return inflate_all(block, Framing::None, most);
  }
  if (codec == "snappy") {
    return decompress_snappy(block, most);
  }
  if (codec == "zstandard") {
    return decompress_zstd(block, most);
  }
  if (codec == "bzip2") {
    return decompress_bzip2(block, most);
  }
  if (codec == "xz") {
    return decompress_xz(block, most);
  }
  throw error(sqlstate::bad_file_format, "the Avro codec {:?} is unknown", codec);
}

std::string decompress_gzip(std::string_view bytes) {
  return inflate_all(bytes, Framing::Gzip, greatest_expansion(bytes.size()));
}

std::string deflate_block(std::string_view block) {
  limit_size(block.size());
  constexpr int memory_level = 8;
  z_stream stream{};
  require_memory(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, static_cast<int>(Framing::None),
                              memory_level, Z_DEFAULT_STRATEGY) == Z_OK);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, deflateEnd);
  std::string output(deflateBound(&stream, block.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(block.data());
  stream.avail_in = static_cast<uInt>(block.size());
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = static_cast<uInt>(output.size());
  check(deflate(&stream, Z_FINISH) == Z_STREAM_END, "deflate stays within its bound");
  output.resize(stream.total_out);
  return output;
}

}  // namespace trawl::avro

#include "storage/parquet/decompress.h"

#include <arrow/util/compression.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "storage/parquet/lzo.h"
#include "storage/parquet/snappy.h"

namespace trawl::pq {
namespace {

using Output = std::span<std::byte>;

const char* as_chars(ByteSpan bytes) {
  return reinterpret_cast<const char*>(bytes.data());
}

// Snappy stores a short page that it cannot compress, as most pages of codes are, as one literal:
// the size, a tag that says how many bytes the literal's length takes, that length, and the bytes.
std::optional<ByteSpan> sole_snappy_literal(ByteSpan input, size_t size) {
  ByteReader reader(input);
  if (input.size() <= size || reader.read_varint() != size) {
    return std::nullopt;
  }
  const auto tag = reader.read<uint8_t>();
  const size_t length_bytes = tag / 4 - 59;
  if (tag % 4 != 0 || tag / 4 < 60 || reader.remaining() != length_bytes + size) {
    return std::nullopt;
  }
  uint32_t last = 0;
  std::memcpy(&last, reader.take(length_bytes).data(), length_bytes);
  return size_t{last} + 1 == size ? std::optional(reader.rest()) : std::nullopt;
}

// Null if memory is short.
ZSTD_DCtx* zstd_context() {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  return context.get();
}

bool inflate_zstd(ByteSpan input, Output output) {
  ZSTD_DCtx* context = zstd_context();
  return context != nullptr && ZSTD_decompressDCtx(context, output.data(), output.size(),
                                                   input.data(), input.size()) == output.size();
}

bool inflate_zstd_start(ByteSpan input, Output output) {
  ZSTD_DCtx* context = zstd_context();
  if (context == nullptr) {
    return false;
  }
  ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
  ZSTD_inBuffer source{input.data(), input.size(), 0};
  ZSTD_outBuffer target{output.data(), output.size(), 0};
  return ZSTD_isError(ZSTD_decompressStream(context, &target, &source)) == 0 &&
         target.pos == output.size();
}

bool inflate_lz4_start(ByteSpan input, Output output) {
  const auto size = static_cast<int>(output.size());
  return LZ4_decompress_safe_partial(as_chars(input), reinterpret_cast<char*>(output.data()),
                                     static_cast<int>(input.size()), size, size) == size;
}

bool inflate_lz4(ByteSpan input, Output output) {
  const auto size = static_cast<int>(output.size());
  return LZ4_decompress_safe(as_chars(input), reinterpret_cast<char*>(output.data()),
                             static_cast<int>(input.size()), size) == size;
}

bool inflate_with_arrow(arrow::Compression::type type, ByteSpan input, Output output) {
  const auto codec = arrow::util::Codec::Create(type);
  if (!codec.ok()) {
    throw error(sqlstate::feature_not_supported, "{}", codec.status().message());
  }
  const auto size =
      (*codec)->Decompress(std::ssize(input), reinterpret_cast<const uint8_t*>(input.data()),
                           std::ssize(output), reinterpret_cast<uint8_t*>(output.data()));
  return size.ok() && *size == std::ssize(output);
}

bool inflate(Codec codec, ByteSpan input, Output output) {
  switch (codec) {
    case Codec::Snappy:
      return inflate_snappy(input, output);
    case Codec::Zstd:
      return inflate_zstd(input, output);
    case Codec::Lz4Raw:
      return inflate_lz4(input, output);
    case Codec::Gzip:
      return inflate_with_arrow(arrow::Compression::GZIP, input, output);
    case Codec::Brotli:
      return inflate_with_arrow(arrow::Compression::BROTLI, input, output);
    case Codec::Lz4Hadoop:
      return inflate_with_arrow(arrow::Compression::LZ4_HADOOP, input, output);
    case Codec::Lzo:
      return inflate_lzo(input, output);
    case Codec::None:
    case Codec::Unsupported:
      break;
  }
  throw error(sqlstate::feature_not_supported, "its compression codec is not supported");
}

// No input of the codec expands more than this many times.
size_t greatest_ratio(Codec codec) {
  switch (codec) {
    case Codec::Snappy:
      return 32;
    case Codec::Lz4Raw:
    case Codec::Lz4Hadoop:
    case Codec::Lzo:
      return 256;
    case Codec::Gzip:
      return 1032;
    case Codec::Zstd:
      return size_t{1} << 19U;
    case Codec::Brotli:
    case Codec::None:
    case Codec::Unsupported:
      break;
  }
  return SIZE_MAX;
}

}  // namespace

SharedBytes decompress(Codec codec, const SharedBytes& input, size_t size,
                       const AccountPtr& account) {
  if (codec == Codec::None) {
    return input;
  }
  if (size == 0) {
    return {input.bytes.first(0), input.owner};
  }
  if (codec == Codec::Snappy) {
    if (const auto literal = sole_snappy_literal(input.bytes, size)) {
      return {*literal, input.owner};
    }
  }
  expect(size / greatest_ratio(codec) <= input.bytes.size(),
         "a page cannot be decompressed to the size that it states");
  Buffer output(size, account);
  expect(inflate(codec, input.bytes, {output.data(), size}), "a page cannot be decompressed");
  return share_bytes(std::move(output));
}

bool decompress_start(Codec codec, ByteSpan input, std::span<std::byte> output) {
  switch (codec) {
    case Codec::None:
      std::copy_n(input.data(), std::min(input.size(), output.size()), output.data());
      return input.size() >= output.size();
    case Codec::Snappy:
      return inflate_snappy_start(input, output);
    case Codec::Zstd:
      return inflate_zstd_start(input, output);
    case Codec::Lz4Raw:
      return inflate_lz4_start(input, output);
    case Codec::Gzip:
    case Codec::Brotli:
    case Codec::Lz4Hadoop:
    case Codec::Lzo:
    case Codec::Unsupported:
      break;
  }
  return false;
}

}  // namespace trawl::pq

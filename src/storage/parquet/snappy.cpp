#include "storage/parquet/snappy.h"

#include <snappy.h>

#include "storage/parquet/snappy_format.h"

namespace trawl::pq {
namespace {

using namespace snappy_format;

bool inflate_with_library(ByteSpan input, std::span<std::byte> output) {
  const auto* bytes = reinterpret_cast<const char*>(input.data());
  size_t size = 0;
  return snappy::GetUncompressedLength(bytes, input.size(), &size) && size == output.size() &&
         snappy::RawUncompress(bytes, input.size(), reinterpret_cast<char*>(output.data()));
}

}  // namespace

SnappyDecoder best_snappy_decoder() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vbmi")) {
    return SnappyDecoder::Avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    return SnappyDecoder::Avx2;
  }
#endif
  return SnappyDecoder::Library;
}

bool inflate_snappy(ByteSpan input, std::span<std::byte> output,
                    [[maybe_unused]] SnappyDecoder decoder) {
#ifdef __x86_64__
  if (decoder != SnappyDecoder::Library) {
    ByteReader reader(input);
    const auto inflate = decoder == SnappyDecoder::Avx2 ? inflate_with_avx2 : inflate_with_avx512;
    return reader.read_varint() == output.size() &&
           inflate({reader.rest().data(), input.data() + input.size(), output.data(), output.data(),
                    output.data() + output.size()});
  }
#endif
  return inflate_with_library(input, output);
}

bool inflate_snappy(ByteSpan input, std::span<std::byte> output) {
  // Such input is mostly long literals, each of which ends a chunk of the AVX2 decoder.
  const bool is_hardly_compressed = input.size() > output.size() - (output.size() / 16);
  const SnappyDecoder best = best_snappy_decoder();
  return inflate_snappy(
      input, output,
      best == SnappyDecoder::Avx2 && is_hardly_compressed ? SnappyDecoder::Library : best);
}

bool inflate_snappy_start(ByteSpan input, std::span<std::byte> output) {
  constexpr size_t longest_head = 5;
  ByteReader reader(input);
  reader.read_varint();
  for (size_t done = 0; done < output.size();) {
    if (reader.remaining() < longest_head) {
      return false;
    }
    const auto [is_literal, whole, distance, head_size] = read_element(reader.rest().data());
    reader.take(head_size);
    const size_t length = std::min(whole, output.size() - done);
    if (is_literal ? length > reader.remaining() : distance == 0 || distance > done) {
      return false;
    }
    const std::byte* source = is_literal ? reader.take(length).data() : &output[done - distance];
    // A copy may overlap itself.
    for (size_t i = 0; i < length; ++i) {
      output[done++] = source[i];
    }
  }
  return true;
}

}  // namespace trawl::pq

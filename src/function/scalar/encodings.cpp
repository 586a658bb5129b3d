// Between bytes and text: digests, hexadecimal, Base64 and UTF-8.

#include <md5.h>
#include <sha2.h>

#include <array>
#include <charconv>

#include "base/utf8.h"
#include "function/binary_text.h"
#include "function/library.h"

namespace trawl {
namespace {

using std::string_view;

constexpr string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const uint8_t* bytes_of(string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

std::string md5(string_view bytes) {
  std::array<char, MD5_DIGEST_STRING_LENGTH> digits{};
  return MD5Data(bytes_of(bytes), bytes.size(), digits.data());
}

std::string sha256(string_view bytes) {
  std::array<char, SHA256_DIGEST_STRING_LENGTH> digits{};
  return parse_hex(SHA256Data(bytes_of(bytes), bytes.size(), digits.data())).value;
}

template <class T>
std::string to_hex(T value) {
  std::array<char, 16> digits{};
  const auto bits = static_cast<std::make_unsigned_t<T>>(value);
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), bits, 16).ptr};
}

// In lines of 76 characters, as MIME and PostgreSQL have it.
std::string to_base64(string_view bytes) {
  std::string text;
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - start);
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; ++i) {
      bits = (bits << 8U) | (i < count ? bytes_of(bytes)[start + i] : 0U);
    }
    for (size_t i = 0; i < 4; ++i) {
      text += i <= count ? base64_digits[(bits >> (18 - (6 * i))) % 64] : '=';
    }
    text += (start + count) % 57 == 0 ? "\n" : "";
  }
  return text;
}

Converted<std::string> parse_base64(string_view text) {
  std::string bytes;
  uint32_t bits = 0;
  size_t digits = 0;
  size_t padding = 0;
  for (const char c : text) {
    if (c == '=') {
      ++padding;
    } else if (!is_space(c)) {
      const size_t digit = base64_digits.find(c);
      if (digit == string_view::npos || padding > 0) {
        return Fault::Malformed;
      }
      bits = (bits << 6U) | static_cast<uint32_t>(digit);
      if (const size_t place = digits++ % 4; place != 0) {
        bytes += static_cast<char>(bits >> (6 - (2 * place)));
      }
    }
  }
  return (digits + padding) % 4 == 0 && padding <= 2 ? Converted(bytes) : Fault::Malformed;
}

std::string to_escaped(string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte == 0 || byte >= 0x80) {
      text += {'\\', static_cast<char>('0' + (byte / 64)), static_cast<char>('0' + (byte / 8 % 8)),
               static_cast<char>('0' + (byte % 8))};
    } else {
      text.append(c == '\\' ? 2 : 1, c);
    }
  }
  return text;
}

struct ByteFormat {
  string_view name;
  std::string (*encode)(string_view);
  Converted<std::string> (*decode)(string_view);
};

const ByteFormat& format_named(string_view name) {
  constexpr auto bytes_to_hex = [](string_view bytes) {
    std::string text;
    append_hex(text, bytes);
    return text;
  };
  static constexpr std::array<ByteFormat, 3> formats = {
      {{"hex", bytes_to_hex, parse_hex},
       {"base64", to_base64, parse_base64},
       {"escape", to_escaped, parse_escaped_bytes}}};
  for (const ByteFormat& format : formats) {
    if (equal_ignoring_case(name, format.name)) {
      return format;
    }
  }
  throw error(sqlstate::invalid_parameter_value, "unrecognized encoding: \"{}\"", name)
      .with_hint("The encodings are hex, base64 and escape.");
}

std::string encode(string_view bytes, string_view format) {
  return format_named(format).encode(bytes);
}

std::string decode(string_view text, string_view format) {
  Converted<std::string> bytes = format_named(format).decode(text);
  if (bytes.fault) {
    throw error(sqlstate::invalid_parameter_value, "the text is not valid {}", format);
  }
  return std::move(bytes.value);
}

string_view convert(string_view bytes, string_view encoding) {
  if (!equal_ignoring_case(encoding, "utf8") && !equal_ignoring_case(encoding, "utf-8")) {
    throw error(sqlstate::feature_not_supported, "encoding \"{}\" is not supported, only UTF8",
                encoding);
  }
  if (!is_valid_utf8(bytes)) {
    throw error(sqlstate::invalid_encoding, "invalid byte sequence for encoding UTF8");
  }
  return bytes;
}

}  // namespace

void add_encodings(Library& library) {
  using enum TypeId;
  library.add({"md5", "md5(text); md5(binary)", "The MD5 digest, in hexadecimal."},
              {{{Text}, Text, per_row(md5)}, {{Binary}, Text, per_row(md5)}});
  library.add({"sha256", "sha256(binary)", "The SHA-256 digest, as bytes."},
              {{{Binary}, Binary, per_row(sha256)}});
  library.add(
      {"to_hex", "to_hex(integer)", "The two's complement, in hexadecimal."},
      {{{Int32}, Text, per_row(to_hex<int32_t>)}, {{Int64}, Text, per_row(to_hex<int64_t>)}});
  library.add(
      {"encode", "encode(binary, format)", "The bytes as `hex`, `base64` or `escape` text."},
      {{{Binary, Text}, Text, per_row(encode), may_fail}});
  library.add({"decode", "decode(text, format)", "The bytes that such text stands for."},
              {{{Text, Text}, Binary, per_row(decode), may_fail}});
  library.add({"convert_to", "convert_to(text, 'UTF8')", "The bytes of the text."},
              {{{Text, Text}, Binary, per_row(convert), may_fail}});
  library.add({"convert_from", "convert_from(binary, 'UTF8')", "The text with these bytes."},
              {{{Binary, Text}, Text, per_row(convert), may_fail}});
}

}  // namespace trawl

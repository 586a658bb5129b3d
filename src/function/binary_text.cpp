#include "function/binary_text.h"

namespace trawl {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr size_t uuid_size = 16;
constexpr UInt128 top_bit = UInt128{1} << 127U;

bool read_hex_byte(TextScanner& scanner, std::string& bytes) {
  const size_t high = hex_digits.find(ascii_lower(scanner.peek()));
  const size_t low = hex_digits.find(ascii_lower(scanner.peek(1)));
  scanner.take(2);
  bytes += static_cast<char>((high * 16) + low);
  return high != std::string_view::npos && low != std::string_view::npos;
}

}  // namespace

void append_hex(std::string& out, std::string_view bytes) {
  for (const char byte : bytes) {
    out += hex_digits[static_cast<uint8_t>(byte) / 16];
    out += hex_digits[static_cast<uint8_t>(byte) % 16];
  }
}

Converted<std::string> parse_hex(std::string_view text) {
  std::string bytes;
  for (TextScanner scanner(trim_spaces(text)); !scanner.at_end(); scanner.skip_spaces()) {
    if (!read_hex_byte(scanner, bytes)) {
      return Fault::Malformed;
    }
  }
  return bytes;
}

Converted<std::string> parse_escaped_bytes(std::string_view text) {
  std::string bytes;
  for (TextScanner scanner(text); !scanner.at_end();) {
    if (!scanner.accept('\\') || scanner.peek() == '\\') {
      bytes += scanner.take(1);
      continue;
    }
    const std::string_view octal =
        scanner.take_while([](char c) { return c >= '0' && c < '8'; }, 3);
    if (octal.size() != 3 || octal[0] > '3') {
      return Fault::Malformed;
    }
    bytes += static_cast<char>(((octal[0] - '0') * 64) + ((octal[1] - '0') * 8) + (octal[2] - '0'));
  }
  return bytes;
}

Converted<std::string> parse_binary(std::string_view text) {
  return text.starts_with("\\x") ? parse_hex(text.substr(2)) : parse_escaped_bytes(text);
}

std::string uuid_to_bytes(Int128 stored) {
  std::string bytes(uuid_size, '\0');
  UInt128 bits = static_cast<UInt128>(stored) ^ top_bit;
  for (size_t i = uuid_size; i-- > 0; bits >>= 8U) {
    bytes[i] = static_cast<char>(bits);
  }
  return bytes;
}

Converted<Int128> uuid_from_bytes(std::string_view bytes) {
  if (bytes.size() != uuid_size) {
    return Fault::Malformed;
  }
  UInt128 bits = 0;
  for (const char byte : bytes) {
    bits = (bits << 8U) | static_cast<uint8_t>(byte);
  }
  return static_cast<Int128>(bits ^ top_bit);
}

void append_uuid(std::string& out, Int128 stored) {
  const std::string bytes = uuid_to_bytes(stored);
  TextScanner scanner(bytes);
  for (const size_t group : {4, 2, 2, 2, 6}) {
    append_hex(out, scanner.take(group));
    out += scanner.at_end() ? "" : "-";
  }
}

Converted<Int128> parse_uuid(std::string_view text) {
  if (text.starts_with('{') && text.ends_with('}')) {
    text = text.substr(1, text.size() - 2);
  }
  std::string bytes;
  for (TextScanner scanner(text); !scanner.at_end();) {
    if (!bytes.empty() && bytes.size() % 2 == 0) {
      scanner.accept('-');
    }
    if (!read_hex_byte(scanner, bytes)) {
      return Fault::Malformed;
    }
  }
  return uuid_from_bytes(bytes);
}

}  // namespace trawl

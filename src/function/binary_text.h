// The text forms of byte strings and UUIDs.

#pragma once

#include <string>
#include <string_view>

#include "base/numeric.h"
#include "function/text_scanner.h"

namespace trawl {

void append_hex(std::string& out, std::string_view bytes);
// Allows spaces between bytes.
Converted<std::string> parse_hex(std::string_view text);

// PostgreSQL's escape format: \\ is a backslash, and \ooo a byte in octal.
Converted<std::string> parse_escaped_bytes(std::string_view text);
// That format, or \x and hexadecimal digits.
Converted<std::string> parse_binary(std::string_view text);

std::string uuid_to_bytes(Int128 stored);
Converted<Int128> uuid_from_bytes(std::string_view bytes);
void append_uuid(std::string& out, Int128 stored);
// Braces, and hyphens after any group of four digits, are optional.
Converted<Int128> parse_uuid(std::string_view text);

}  // namespace trawl

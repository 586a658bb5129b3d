#include "storage/http/url.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace trawl::http {
namespace {

bool is_unreserved(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         (byte >= '0' && byte <= '9') || byte == '-' || byte == '.' || byte == '_' || byte == '~';
}

}  // namespace

Url parse_url(std::string_view text, std::string_view what) {
  const auto refuse = [&](std::string_view reason) {
    return error(sqlstate::invalid_parameter_value, "{} {}", what, reason);
  };
  const size_t scheme_end = text.find("://");
  Url url{lower_case(text.substr(0, scheme_end))};
  if (scheme_end == text.npos || (url.scheme != "http" && url.scheme != "https")) {
    throw refuse("must start with http:// or https://");
  }
  // Anywhere, since a password with a slash in it would pass for a host and a path.
  if (text.find('@') != text.npos) {
    throw refuse("cannot hold a user name or a password")
        .with_hint("Use the option token or credential. Write any other @ as %40.");
  }
  if (std::ranges::any_of(text, [](char byte) { return byte <= ' ' || byte == '#'; })) {
    throw refuse("has a character that must be percent-encoded");
  }
  text.remove_prefix(scheme_end + 3);
  if (const size_t mark = text.find('?'); mark != text.npos) {
    url.query = text.substr(mark + 1);
    text = text.substr(0, mark);
  }
  url.host = lower_case(text.substr(0, text.find('/')));
  url.path = text.substr(url.host.size());
  if (url.host.empty() || escape(url.host, ":[]") != url.host) {
    throw refuse("has no valid host");
  }
  if (url.host.ends_with(url.scheme == "http" ? ":80" : ":443")) {
    url.host.erase(url.host.rfind(':'));
  }
  return url;
}

std::string escape(std::string_view text, std::string_view kept) {
  std::string escaped;
  for (const char byte : text) {
    if (is_unreserved(byte) || kept.find(byte) != kept.npos) {
      escaped += byte;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return escaped;
}

std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view digits = text.substr(i + 1, text[i] == '%' ? 2 : 0);
    uint8_t byte = 0;
    if (digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
      plain += static_cast<char>(byte);
      i += 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

std::string encode_pairs(const Pairs& pairs) {
  std::string text;
  for (const auto& [name, value] : pairs) {
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", escape(name), escape(value));
  }
  return text;
}

std::string lower_case(std::string_view ascii) {
  std::string lower(ascii);
  for (char& byte : lower) {
    byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  }
  return lower;
}

}  // namespace trawl::http

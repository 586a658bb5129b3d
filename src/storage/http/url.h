// URLs of http and https, in parts.

#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace trawl::http {

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Url {
  // In lower case.
  std::string scheme;
  // With its port, unless that is the scheme's own.
  std::string host;
  // These two are escaped.
  std::string path;
  std::string query;

  std::string origin() const { return scheme + "://" + host; }
  std::string text() const { return origin() + path + (query.empty() ? "" : "?" + query); }
};

// Refuses a user name or a password. An error speaks of `what`, and quotes none of `text`.
Url parse_url(std::string_view text, std::string_view what);

// Percent-encodes all but letters, digits, "-._~" and the bytes of `kept`.
std::string escape(std::string_view text, std::string_view kept = "");

// A percent sign that starts no escape stands for itself.
std::string unescape(std::string_view text);
// As a query or a form: "a=1&b=2".
std::string encode_pairs(const Pairs& pairs);

std::string lower_case(std::string_view ascii);

}  // namespace trawl::http

#include "storage/iceberg/properties.h"

#include <charconv>

namespace trawl::iceberg {

std::string value_of(const Properties& properties, std::string_view name) {
  const auto found = properties.find(name);
  return found == properties.end() ? "" : found->second;
}

std::optional<int64_t> number_of(const Properties& properties, std::string_view name) {
  const std::string text = value_of(properties, name);
  const char* end = text.data() + text.size();
  int64_t number = 0;
  const auto [stop, failure] = std::from_chars(text.data(), end, number);
  return failure == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> count_of(const Properties& properties, std::string_view name) {
  const std::optional<int64_t> number = number_of(properties, name);
  return number >= 0 ? number : std::nullopt;
}

}  // namespace trawl::iceberg

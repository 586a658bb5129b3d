// Finds the parts of a JSON text where they lie, so that numbers and spacing stay as they were
// written.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trawl {

// A valid value with no space around it. The text outlives it.
class JsonText {
 public:
  // Empty unless `text` is JSON, nested at most 1,000 deep.
  static std::optional<JsonText> try_parse(std::string_view text);
  // Throws invalid_text_representation instead.
  static JsonText parse(std::string_view text);

  std::string_view text() const { return text_; }
  // "object", "array", "string", "number", "boolean" or "null".
  std::string_view kind() const;
  // A string without its quotes and escapes, nothing for null, and anything else as it is.
  std::optional<std::string> unquoted() const;

  // An array's elements, or an object's keys and values in turn.
  std::vector<JsonText> parts() const;
  // Of two with one key, the last.
  std::optional<JsonText> member(std::string_view key) const;
  // From 0, or if negative from the end.
  std::optional<JsonText> element(int64_t index) const;

 private:
  explicit JsonText(std::string_view text) : text_(text) {}

  std::string_view text_;
};

}  // namespace trawl

#include "storage/text/chunk.h"

#include "function/characters.h"
#include "storage/text/byte_finder.h"
#include "storage/text/encoding.h"

namespace trawl::text {

uint64_t Chunk::line_at(size_t offset) const {
  return first_line + count_line_breaks(text().substr(0, offset));
}

Error Chunk::error_at(size_t offset, SqlState state, std::string_view cause) const {
  return error_at_line(path, line_at(offset), state, cause);
}

void Chunk::decode() {
  if (is_utf8(text())) {
    return;
  }
  has_invalid_text = is_encoding_known || !is_western(text());
  if (!has_invalid_text) {
    Array<char> converted;
    Transcoder("windows-1252").append(text(), /*is_last=*/true, converted);
    bytes = std::move(converted);
  }
}

Flaw Flaw::invalid_text(size_t offset) {
  return {offset, "the text is damaged or in another encoding",
          "Name the file's encoding, as in encoding => 'windows-1251' or 'shift_jis'.",
          sqlstate::invalid_encoding};
}

Error error_at_line(std::string_view path, uint64_t line, SqlState state, std::string_view cause) {
  return error(state, "line {} of \"{}\": {}", line, path, cause);
}

std::string quote_value(std::string_view value) {
  const std::string_view start = first_characters(value, 60);
  return fmt::format("\"{}{}\"", start, start.size() < value.size() ? "..." : "");
}

}  // namespace trawl::text

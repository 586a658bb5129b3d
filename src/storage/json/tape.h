// Parsed JSON values, flat: each is followed by its members or elements. Numbers stay text, so that
// none loses digits before its column's type is known.
//
// simdjson cannot serve here: Arrow's libparquet exports the symbols of another version of it.

#pragma once

#include <cstdint>
#include <string_view>

#include "storage/text/byte_finder.h"
#include "storage/text/chunk.h"

namespace trawl::json {

enum class Kind : uint8_t { Null, Boolean, Number, String, List, Object };

struct Node {
  const Node* begin() const { return this + 1; }
  const Node* end() const { return this + extent; }

  // Of a member of an object.
  std::string_view key;
  // A string's content, or else the value as the file has it.
  std::string_view text;
  // The nodes of the value, with this one. So end() is also the next sibling.
  uint32_t extent;
  Kind kind;
};

class Tape {
 public:
  // The chunk outlives the tape, and gets the unescaped strings.
  Tape(text::Chunk& chunk, AccountPtr account);

  // Appends a record of the chunk. Returns what is wrong with it, or else nothing. Beyond RFC 8259,
  // NaN and Infinity are numbers, as Python writes them, and strings may hold control characters.
  std::string_view append(std::string_view record);

  size_t size() const { return nodes_.size(); }
  const Node& operator[](size_t index) const { return nodes_[index]; }
  void truncate(size_t size) { nodes_.resize(size); }

 private:
  // These are false for faulty text.
  bool read_value(std::string_view key, size_t depth);
  bool read_container(std::string_view key, size_t depth);
  bool read_string(std::string_view& content);
  bool read_number();
  bool read_digits();
  bool accept(char byte);
  bool accept(std::string_view word);
  void skip_spaces();

  text::Chunk& chunk_;
  text::ByteFinder string_marks_;
  Array<Node> nodes_;
  // What is left of the record.
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::string_view fault_;
};

}  // namespace trawl::json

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
  struct Cursor;

  // These fill the last node, and give false or null for faulty text. A container starts after its
  // opening bracket, and gives its end.
  bool read_value(Cursor& cursor, Node& node, size_t depth);
  bool read_string(Cursor& cursor, std::string_view& content);
  const char* read_container(Cursor cursor, size_t depth);

  text::Chunk& chunk_;
  text::ByteFinder string_marks_;
  Array<Node> nodes_;
  std::string_view fault_;
};

}  // namespace trawl::json

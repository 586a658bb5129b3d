// Parses a sqllogictest file. The format is described in tests/slt/README.md.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace trawl::slt {

using Setting = std::pair<std::string, std::string>;
using Settings = std::vector<Setting>;

struct ExpectSuccess {};

struct ExpectCount {
  uint64_t rows;
};

struct ExpectError {
  std::string sqlstate;
  std::string text;
};

enum class Comparison { InOrder, RowSort, ValueSort, Contains };

struct ExpectRows {
  std::string types;
  Comparison comparison = Comparison::InOrder;
  std::vector<std::string> lines;
};

using Expectation = std::variant<ExpectSuccess, ExpectCount, ExpectError, ExpectRows>;

struct Record {
  size_t line;
  std::string sql;
  Expectation expectation;
};

struct TestFile {
  std::vector<Settings> variants;
  std::vector<std::string> required_paths;
  std::vector<Record> records;
};

// Both throw std::runtime_error for malformed text.
TestFile parse_test_file(const std::string& text);
Setting parse_setting(const std::string& assignment);

std::vector<std::string> split_words(const std::string& line);

}  // namespace trawl::slt

#include "slt_runner/test_file.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace trawl::slt {
namespace {

bool is_blank(const std::string& line) {
  return line.find_first_not_of(" \t\r") == std::string::npos;
}

ExpectError parse_error_header(const std::string& header, const std::vector<std::string>& words) {
  if (words.size() < 3 || words[2].size() != 5) {
    throw std::runtime_error("a five-character SQLSTATE must follow \"error\"");
  }
  const size_t text = header.find_first_not_of(' ', header.find(words[2]) + words[2].size());
  return {words[2], text == std::string::npos ? "" : header.substr(text)};
}

ExpectRows parse_query_header(const std::vector<std::string>& words) {
  ExpectRows rows;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "rowsort") {
      rows.comparison = Comparison::RowSort;
    } else if (word == "valuesort") {
      rows.comparison = Comparison::ValueSort;
    } else if (word == "contains") {
      rows.comparison = Comparison::Contains;
    } else if (std::ranges::all_of(word, [](char c) { return c >= 'A' && c <= 'Z'; })) {
      rows.types = word;
    } else if (word != "nosort") {
      throw std::runtime_error("unknown query option \"" + word + "\"");
    }
  }
  return rows;
}

Expectation parse_header(const std::string& header, const std::vector<std::string>& words) {
  const bool is_statement = words[0] == "statement";
  if (!is_statement && words[0] != "query") {
    throw std::runtime_error("unknown record \"" + header + "\"");
  }
  if (words.size() >= 2 && words[1] == "error") {
    return parse_error_header(header, words);
  }
  if (!is_statement) {
    return parse_query_header(words);
  }
  if (words.size() == 2 && words[1] == "ok") {
    return ExpectSuccess{};
  }
  if (words.size() == 3 && words[1] == "count") {
    return ExpectCount{std::stoull(words[2])};
  }
  throw std::runtime_error("\"ok\", \"count N\" or \"error SQLSTATE\" must follow \"statement\"");
}

class Parser {
 public:
  explicit Parser(const std::string& text) : input_(text) {}

  TestFile parse() {
    try {
      while (next_line()) {
        if (!is_blank(line_) && !line_.starts_with('#')) {
          parse_entry();
        }
      }
    } catch (const std::exception& error) {
      throw std::runtime_error("line " + std::to_string(line_number_) + ": " + error.what());
    }
    return std::move(file_);
  }

 private:
  bool next_line() {
    ++line_number_;
    return static_cast<bool>(std::getline(input_, line_));
  }

  void parse_entry() {
    const std::vector<std::string> words = split_words(line_);
    if (words[0] == "variant") {
      Settings& settings = file_.variants.emplace_back();
      std::transform(words.begin() + 1, words.end(), std::back_inserter(settings), parse_setting);
    } else if (words[0] == "require" && words.size() == 2) {
      file_.required_paths.push_back(words[1]);
    } else {
      file_.records.push_back({line_number_, "", parse_header(line_, words)});
      parse_body(file_.records.back());
    }
  }

  void parse_body(Record& record) {
    while (next_line() && !is_blank(line_) && line_ != "----") {
      record.sql += (record.sql.empty() ? "" : "\n") + line_;
    }
    if (line_ != "----") {
      return;
    }
    auto* rows = std::get_if<ExpectRows>(&record.expectation);
    if (rows == nullptr) {
      throw std::runtime_error("only a query has rows below ----");
    }
    while (next_line() && !is_blank(line_)) {
      rows->lines.push_back(line_);
    }
  }

  std::istringstream input_;
  std::string line_;
  size_t line_number_ = 0;
  TestFile file_;
};

}  // namespace

TestFile parse_test_file(const std::string& text) {
  return Parser(text).parse();
}

Setting parse_setting(const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw std::runtime_error("expected name=value, not \"" + assignment + "\"");
  }
  return {assignment.substr(0, equals), assignment.substr(equals + 1)};
}

std::vector<std::string> split_words(const std::string& line) {
  std::istringstream input(line);
  std::vector<std::string> words;
  for (std::string word; input >> word;) {
    words.push_back(word);
  }
  return words;
}

}  // namespace trawl::slt

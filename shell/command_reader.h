// Gathers lines of input into commands: SQL statements, which end at a semicolon, and dot commands,
// which are lines that start with a dot where a statement could start.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trawl::shell {

struct Command {
  enum class Kind { Sql, Dot };

  Kind kind;
  std::string text;
  size_t line;  // where it starts, from 1
};

class CommandReader {
 public:
  // Takes a line with its line break, and returns the commands that it completes.
  std::vector<Command> add_line(std::string_view line);
  // Takes away the statement that has no semicolon yet.
  std::optional<Command> take_unfinished();
  bool is_inside_statement() const { return !pending_.empty(); }

 private:
  std::vector<Command> take_statements();

  std::string pending_;
  size_t pending_line_ = 1;
  size_t lines_read_ = 0;
};

}  // namespace trawl::shell

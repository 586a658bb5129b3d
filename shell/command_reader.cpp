#include "shell/command_reader.h"

#include <algorithm>
#include <utility>

#include "trawl/script.h"

namespace trawl::shell {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr size_t npos = std::string_view::npos;

// psql's commands count too, and the words that people try when they know no command.
std::optional<std::string_view> as_dot_command(std::string_view line) {
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(blanks)));
  line = line.substr(0, line.find_last_not_of(blanks) + 1);
  if (line.starts_with('.')) {
    return line;
  }
  line.remove_suffix(line.ends_with(';') ? 1 : 0);
  if (line.starts_with('\\') || line == "help" || line == "quit" || line == "exit") {
    return line;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Command> CommandReader::add_line(std::string_view line) {
  if (++lines_read_ == 1 && line.starts_with(byte_order_mark)) {
    line.remove_prefix(byte_order_mark.size());
  }
  const bool starts_command = pending_.empty();
  if (starts_command) {
    pending_line_ = lines_read_;
    if (const std::optional<std::string_view> command = as_dot_command(line)) {
      return {{Command::Kind::Dot, std::string(*command), lines_read_}};
    }
  }
  pending_ += line;
  // Splitting reads all that is pending, so a long INSERT should not pay for it at every line.
  const bool may_end_something = line.find(';') != npos || line.find("*/") != npos;
  return starts_command || may_end_something ? take_statements() : std::vector<Command>();
}

std::vector<Command> CommandReader::take_statements() {
  const Script script = split_script(pending_);
  const char* counted_to = pending_.data();
  const auto advance_to = [&](std::string_view piece) {
    pending_line_ += std::count(std::exchange(counted_to, piece.data()), piece.data(), '\n');
  };

  std::vector<Command> commands;
  for (const std::string_view statement : script.statements) {
    advance_to(statement);
    commands.push_back({Command::Kind::Sql, std::string(statement), pending_line_});
  }
  if (script.unfinished.empty()) {
    pending_.clear();
  } else {
    advance_to(script.unfinished);
    pending_.erase(0, counted_to - pending_.data());
  }
  return commands;
}

std::optional<Command> CommandReader::take_unfinished() {
  if (pending_.empty()) {
    return std::nullopt;
  }
  pending_.erase(pending_.find_last_not_of(blanks) + 1);
  return Command{Command::Kind::Sql, std::exchange(pending_, {}), pending_line_};
}

}  // namespace trawl::shell

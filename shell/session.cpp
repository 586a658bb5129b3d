#include "shell/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstring>
#include <fstream>

#include "shell/completion.h"
#include "shell/line_editor.h"
#include "shell/print_result.h"
#include "shell/terminal.h"
#include "trawl/script.h"

namespace trawl::shell {
namespace {

constexpr size_t rows_on_terminal = 100;
constexpr int deepest_read = 32;

constexpr std::string_view help = R"(A statement ends with a semicolon. Ctrl-C cancels it.

.tables [SCHEMA]                  List tables and views
.schemas [CATALOG]                List schemas
.describe TABLE                   List a table's columns
.indexes                          List indexes, and the share of the rows that each covers
.format table|csv|json|markdown   How to print results
.maxrows N                        Show at most N rows of a table, or all for 0
.timer on|off                     Print each statement's time
.read FILE                        Run a file of SQL
.help                             Show this text
.quit                             Leave, as Ctrl-D does
)";

Error usage_error(std::string_view usage) {
  return {"42601", fmt::format("usage: {}", usage)};
}

OutputFormat parse_format(std::string_view argument) {
  if (const std::optional<OutputFormat> format = output_format_named(argument)) {
    return *format;
  }
  throw usage_error(".format table|csv|json|markdown");
}

size_t parse_row_limit(std::string_view argument) {
  size_t rows = 0;
  const auto [end, status] = std::from_chars(argument.begin(), argument.end(), rows);
  if (status != std::errc() || end != argument.end()) {
    throw usage_error(".maxrows N");
  }
  return rows == 0 ? TableLimits::none : rows;
}

bool parse_timer(std::string_view argument) {
  if (argument != "on" && argument != "off") {
    throw usage_error(".timer on|off");
  }
  return argument == "on";
}

// The command that psql or sqlite3 knows as `name`.
std::string_view own_name(std::string_view name, std::string_view argument) {
  if (name == "\\d" || name == ".schema") {
    return argument.empty() ? ".tables" : ".describe";
  }
  constexpr std::pair<std::string_view, std::string_view> aliases[] = {
      {"\\dt", ".tables"}, {"\\dn", ".schemas"}, {"\\di", ".indexes"}, {"\\i", ".read"},
      {"\\?", ".help"},    {"help", ".help"},    {"\\q", ".quit"},     {"quit", ".quit"},
      {"exit", ".quit"},   {".exit", ".quit"}};
  for (const auto& [alias, own] : aliases) {
    if (name == alias) {
      return own;
    }
  }
  return name;
}

}  // namespace

Session::Session(const Options& options)
    : connection_(Database(options.database).connect()),
      interrupt_(connection_),
      format_(options.format),
      shows_time_(options.timer) {}

ExitStatus Session::run_script(std::istream& input, std::string_view name) {
  CommandReader reader;
  for (std::string line; std::getline(input, line) && !interrupt_.was_pressed();) {
    const ExitStatus status = run_all(reader.add_line(line + '\n'), name);
    if (status != ExitStatus::Success || has_quit_) {
      return status;
    }
  }
  if (interrupt_.was_pressed()) {
    return ExitStatus::Interrupted;
  }
  const std::optional<Command> last = reader.take_unfinished();
  return last ? run_all({*last}, name) : ExitStatus::Success;
}

ExitStatus Session::run_file(const std::string& path) {
  if (open_files_ == deepest_read) {
    throw Error("54001", fmt::format("\"{}\" is nested too deeply: does it read itself?", path));
  }
  std::ifstream input(path);
  input.peek();  // a folder opens, and fails only when it is read
  if (input.fail()) {
    throw Error("58030", fmt::format("could not read \"{}\": {}", path, std::strerror(errno)));
  }
  ++open_files_;
  const ExitStatus status = run_script(input, path);
  --open_files_;
  return status;
}

ExitStatus Session::run_terminal() {
  is_interactive_ = true;
  shows_time_ = true;
  max_rows_ = isatty(STDOUT_FILENO) ? rows_on_terminal : TableLimits::none;
  report(fmt::format("Trawl {}. End a statement with a semicolon, or type .help.", version()));

  LineEditor editor([&](std::string_view line) { return complete_name(line, connection_); });
  CommandReader reader;
  while (!has_quit_) {
    interrupt_.reset();
    const std::optional<std::string> line =
        editor.read_line(reader.is_inside_statement() ? "  ...> " : "trawl> ");
    if (line) {
      const std::vector<Command> commands = reader.add_line(*line);
      for (const Command& command : commands) {
        if (!may_hold_secret(command.text)) {
          editor.remember(command.text);
        }
      }
      run_all(commands, {});
    } else {
      report("");
      reader.take_unfinished();
      has_quit_ = !interrupt_.was_pressed();
    }
  }
  return ExitStatus::Success;
}

ExitStatus Session::run_all(const std::vector<Command>& commands, std::string_view script_name) {
  for (const Command& command : commands) {
    ExitStatus status = ExitStatus::Success;
    try {
      switch (command.kind) {
        case Command::Kind::Sql:
          run_sql(command.text);
          break;
        case Command::Kind::Dot:
          status = run_dot_command(command.text);
          break;
      }
    } catch (const Error& error) {
      const std::string place =
          script_name.empty() ? "" : fmt::format("{}:{}: ", script_name, command.line);
      report(fmt::format("{}Error: {}", place, error.what()));
      status = ExitStatus::Failure;
    }
    if (interrupt_.was_pressed()) {
      return ExitStatus::Interrupted;
    }
    if (status != ExitStatus::Success) {
      return status;
    }
  }
  return ExitStatus::Success;
}

void Session::run_sql(std::string_view sql) {
  const auto started = std::chrono::steady_clock::now();
  ProgressBar progress;
  const auto poll = [&](const Progress& now) {
    progress.update(now);
    return interrupt_.was_pressed() ? PollAction::Cancel : PollAction::Continue;
  };
  Result result = connection_.execute(sql, {}, {.format = ResultFormat::Text, .poll = poll});

  if (!result.columns().empty()) {
    const TableLimits limits = {max_rows_,
                                terminal_width(STDOUT_FILENO).value_or(TableLimits::none)};
    print_result(result, *make_writer(format_, result, limits), progress);
  }
  progress.erase();
  for (const std::string& warning : result.take_warnings()) {
    report(fmt::format("Warning: {}", warning));
  }
  if (is_interactive_ && result.columns().empty()) {
    const std::optional<uint64_t> rows = result.rows_affected();
    report(rows ? fmt::format("{} {}", result.command(), *rows) : result.command());
  }
  if (shows_time_) {
    const std::chrono::duration<double, std::milli> took =
        std::chrono::steady_clock::now() - started;
    report(fmt::format("Time: {:.1f} ms", took.count()));
  }
}

ExitStatus Session::run_dot_command(std::string_view line) {
  const std::string_view typed = line.substr(0, line.find_first_of(" \t"));
  const std::string_view argument =
      line.substr(std::min(line.size(), line.find_first_not_of(" \t", typed.size())));
  const std::string_view name = own_name(typed, argument);
  if (name == ".read") {
    return run_file(std::string(argument));
  }
  if (name == ".tables" || name == ".schemas") {
    run_sql(fmt::format("SHOW {}{}{}", name.substr(1), argument.empty() ? "" : " FROM ", argument));
  } else if (name == ".describe") {
    if (argument.empty()) {
      throw usage_error(".describe TABLE");
    }
    run_sql(fmt::format("DESCRIBE {}", argument));
  } else if (name == ".indexes") {
    if (!argument.empty()) {
      throw usage_error(".indexes");
    }
    run_sql("SELECT index_name, table_name, columns, method, options, coverage FROM trawl_indexes");
  } else if (name == ".format") {
    format_ = parse_format(argument);
  } else if (name == ".maxrows") {
    max_rows_ = parse_row_limit(argument);
  } else if (name == ".timer") {
    shows_time_ = parse_timer(argument);
  } else if (name == ".help") {
    print(help);
  } else if (name == ".quit") {
    has_quit_ = true;
  } else {
    throw Error("42601", fmt::format("unknown command {}", name))
        .with_hint("Type .help for the list.");
  }
  return ExitStatus::Success;
}

}  // namespace trawl::shell

// One run of the shell: a connection, and how its results are shown.

#pragma once

#include <istream>
#include <string>
#include <string_view>

#include "shell/command_reader.h"
#include "shell/interrupt.h"
#include "shell/options.h"
#include "trawl/connection.h"

namespace trawl::shell {

class Session {
 public:
  explicit Session(const Options& options);

  // A script stops at its first error. Errors are reported here, with `name` and the line if the
  // script has a name.
  ExitStatus run_script(std::istream& input, std::string_view name = {});
  ExitStatus run_file(const std::string& path);
  // Goes on after errors, until `.quit` or the end of input.
  ExitStatus run_terminal();

  bool has_quit() const { return has_quit_; }

 private:
  ExitStatus run_all(const std::vector<Command>& commands, std::string_view script_name);
  void run_sql(std::string_view sql);
  ExitStatus run_dot_command(std::string_view line);

  Connection connection_;
  InterruptHandler interrupt_;
  OutputFormat format_;
  size_t max_rows_ = TableLimits::none;
  bool shows_time_;
  bool is_interactive_ = false;
  bool has_quit_ = false;
  int open_files_ = 0;
};

}  // namespace trawl::shell

// The shell's command line.

#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "shell/output_format.h"
#include "trawl/database.h"

namespace trawl::shell {

enum class ExitStatus { Success = 0, Failure = 1, Usage = 2, Interrupted = 130 };

struct Options {
  DatabaseOptions database;
  std::vector<std::string> commands;
  std::optional<std::string> file;
  OutputFormat format = OutputFormat::Table;
  bool timer = false;
};

// Gives an exit status if it has printed help, the version or a mistake in the arguments.
std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv);

}  // namespace trawl::shell

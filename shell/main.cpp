// The `trawl` command.

#include <unistd.h>

#include <iostream>
#include <sstream>

#include "shell/display_text.h"
#include "shell/options.h"
#include "shell/session.h"
#include "shell/terminal.h"

namespace trawl::shell {
namespace {

ExitStatus run(const Options& options) {
  Session session(options);
  if (options.file) {
    return session.run_file(*options.file);
  }
  if (options.commands.empty()) {
    return isatty(STDIN_FILENO) ? session.run_terminal() : session.run_script(std::cin);
  }
  for (const std::string& command : options.commands) {
    std::istringstream input(command);
    const ExitStatus status = session.run_script(input);
    if (status != ExitStatus::Success || session.has_quit()) {
      return status;
    }
  }
  return ExitStatus::Success;
}

ExitStatus run(int argc, const char* const* argv) {
  use_utf8_locale();
  try {
    const std::variant<Options, ExitStatus> parsed = parse_options(argc, argv);
    const auto* options = std::get_if<Options>(&parsed);
    return options ? run(*options) : std::get<ExitStatus>(parsed);
  } catch (const std::exception& error) {
    report(std::string("Error: ") + error.what());
    return ExitStatus::Failure;
  }
}

}  // namespace
}  // namespace trawl::shell

int main(int argc, char** argv) {
  return static_cast<int>(trawl::shell::run(argc, argv));
}

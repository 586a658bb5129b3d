#include "shell/options.h"

#include <CLI/CLI.hpp>

namespace trawl::shell {

std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv) {
  Options options;
  std::string format = "table";
  std::vector<std::string> settings;

  CLI::App app("Searches, joins and aggregates files and Iceberg tables with SQL.", "trawl");
  app.footer(R"(Without -c or -f, statements come from the terminal or from standard input.

Examples:
  trawl -c "SELECT * FROM 'products.csv' LIMIT 5"
  trawl lake -c "CREATE TABLE products AS SELECT * FROM 'products.csv'")");
  app.set_version_flag("--version", "trawl " + std::string(version()));
  app.add_option("WAREHOUSE", options.database.warehouse,
                 "The folder of stored tables. Without it, tables live in memory.");
  CLI::Option* commands = app.add_option("-c,--command", options.commands, "Run SQL and exit")
                              ->type_name("SQL")
                              ->expected(1)
                              ->allow_extra_args(false)
                              ->take_all();
  app.add_option("-f,--file", options.file, "Run a file of SQL and exit")
      ->type_name("FILE")
      ->excludes(commands);
  app.add_option("--format", format, "table (the default), csv, json or markdown");
  app.add_option("--set", settings, "Start with a setting, as in --set threads=4")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_flag("--timer", options.timer, "Print each statement's time to standard error");

  try {
    app.parse(argc, argv);
    const std::optional<OutputFormat> named = output_format_named(format);
    if (!named) {
      throw CLI::ValidationError("--format", format + " is not table, csv, json or markdown");
    }
    options.format = *named;
    for (const std::string& setting : settings) {
      const size_t equals = setting.find('=');
      if (equals == std::string::npos) {
        throw CLI::ValidationError("--set", setting + " is not of the form NAME=VALUE");
      }
      options.database.settings.emplace_back(setting.substr(0, equals), setting.substr(equals + 1));
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::Success : ExitStatus::Usage;
  }
  return options;
}

}  // namespace trawl::shell

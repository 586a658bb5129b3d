// Prints docs/settings.md, which it reads from standard input, with the first table under each
// section's heading made anew from the settings' declarations. The prose is kept.

#include <fmt/format.h>

#include <iostream>
#include <map>
#include <string>

#include "engine/settings.h"

namespace {

std::string default_of(const trawl::SettingDeclaration& setting) {
  if (!setting.reference.default_value.empty()) {
    return std::string(setting.reference.default_value);
  }
  const std::string shown = setting.show(trawl::Settings());
  return shown.empty() ? "empty" : fmt::format("`{}`", shown);
}

std::map<std::string, std::string> rows_by_heading() {
  std::map<std::string, std::string> rows;
  for (const trawl::SettingDeclaration& setting : trawl::setting_declarations()) {
    const std::string_view details = setting.reference.details;
    rows[fmt::format("## {}", setting.reference.section)] +=
        fmt::format("| `{}` | {} | {}{}{} |\n", setting.name, default_of(setting),
                    setting.description, details.empty() ? "" : " ", details);
  }
  return rows;
}

}  // namespace

int main() {
  std::map<std::string, std::string> rows = rows_by_heading();
  std::string heading;
  bool is_replacing = false;
  for (std::string line; std::getline(std::cin, line);) {
    heading = line.starts_with('#') ? line : heading;
    is_replacing = is_replacing && line.starts_with('|');
    if (line.starts_with('|') && rows.contains(heading)) {
      std::cout << "| Name | Default | Meaning |\n| --- | --- | --- |\n"
                << rows.extract(heading).mapped();
      is_replacing = true;
    }
    if (!is_replacing) {
      std::cout << line << '\n';
    }
  }
  for (const auto& [missing, unused] : rows) {
    std::cout << "The page has no table under \"" << missing << "\".\n";
  }
  return rows.empty() ? 0 : 1;
}

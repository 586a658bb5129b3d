// Finds the statements of a script without parsing them. Neither function throws: text that cannot
// be read is left for the parser to report.

#pragma once

#include <string_view>
#include <vector>

namespace trawl::syntax {

// Views into `script`, each from a statement's first token to its last, without the semicolon.
// Empty statements are left out.
std::vector<std::string_view> split_script(std::string_view script);

// Whether a shell may stop reading: no statement, string or comment is left open.
bool is_complete_script(std::string_view script);

}  // namespace trawl::syntax

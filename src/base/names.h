// SQL names ignore letter case and keep their spelling.

#pragma once

#include <span>
#include <string>
#include <string_view>

namespace trawl {

// The form in which names are compared and used as keys.
std::string fold_name(std::string_view name);

bool same_name(std::string_view left, std::string_view right);

// A hint such as `Did you mean "name"?`, or "" if no candidate is near `misspelled`.
std::string suggest_name(std::string_view misspelled, std::span<const std::string> candidates);

}  // namespace trawl

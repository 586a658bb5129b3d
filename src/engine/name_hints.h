// What to tell someone whose table was not found.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/name_resolver.h"

namespace trawl {

// The temporary names and those of the current schema.
std::vector<std::string> bare_table_names(const NameResolver& names);

// A near name in the schema that was meant, a near schema, or another schema that has the name.
std::string hint_for_table(const syntax::QualifiedName& name, const NameResolver& names);

// The same for a name in a statement, which may also be a path that lacks its quotes, or be sought
// in a database with no tables at all.
std::string hint_for_table_or_file(const syntax::QualifiedName& name, const NameResolver& names,
                                   const std::optional<std::string>& warehouse);

}  // namespace trawl

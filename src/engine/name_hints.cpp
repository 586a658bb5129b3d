#include "engine/name_hints.h"

#include "base/names.h"
#include "engine/file_formats.h"

namespace trawl {
namespace {

// A catalog that cannot be listed costs the hint, and does not replace the error.
std::vector<std::string> names_in(const SchemaName& schema, const NameResolver& names) {
  std::vector<std::string> found;
  try {
    for (ListedTable& table : names.list(schema)) {
      found.push_back(std::move(table.name));
    }
  } catch (const Error&) {
    return {};
  }
  return found;
}

std::string hint_for_schema(const SchemaName& schema, const NameResolver& names) {
  const AttachedCatalog* catalog = names.find_catalog(schema.catalog);
  if (catalog == nullptr) {
    return fmt::format("Catalog \"{}\" is no longer attached. USE chooses another.",
                       schema.catalog);
  }
  const std::string near = suggest_name(schema.schema, names.list_schemas(*catalog));
  return fmt::format("There is no schema \"{}\".{}{}", to_string(schema), near.empty() ? "" : " ",
                     near);
}

// Only the database's own catalog is cheap enough to search.
std::string hint_for_other_schema(const std::string& table, const NameResolver& names) {
  const AttachedCatalog& own = names.require_catalog(SchemaName::standard().catalog);
  const bool is_current = names.current_schema().catalog == own.name;
  for (const std::string& schema : names.list_schemas(own)) {
    for (const std::string& name : names_in({own.name, schema}, names)) {
      if (same_name(name, table) && names.find_in({own.name, schema}, name)) {
        return fmt::format("Did you mean \"{}{}.{}\"?", is_current ? "" : own.name + '.', schema,
                           name);
      }
    }
  }
  return {};
}

std::string hint_for_file(const syntax::QualifiedName& name) {
  const std::string path = name.to_string();
  for (const FileFormat& format : file_formats()) {
    for (const std::string_view extension : format.extensions) {
      if (fold_name(path).ends_with(extension)) {
        return fmt::format("To read a file, put its path in single quotes: '{}'.", path);
      }
    }
  }
  return {};
}

// A mistyped path opens a new warehouse, in which every table is missing.
std::string hint_for_empty_database(const NameResolver& names,
                                    const std::optional<std::string>& warehouse) {
  const AttachedCatalog& own = names.require_catalog(SchemaName::standard().catalog);
  const auto is_empty = [&](const std::string& schema) {
    return names.list({own.name, schema}).empty();
  };
  if (names.current_schema().catalog != own.name ||
      !names_in(SchemaName::temporary(), names).empty() ||
      !std::ranges::all_of(names.list_schemas(own), is_empty)) {
    return {};
  }
  return warehouse ? fmt::format("The warehouse \"{}\" has no tables.", *warehouse)
                   : "There are no tables, and no warehouse is open.";
}

}  // namespace

std::vector<std::string> bare_table_names(const NameResolver& names) {
  std::vector<std::string> found = names_in(SchemaName::temporary(), names);
  std::ranges::move(names_in(names.current_schema(), names), std::back_inserter(found));
  return found;
}

std::string hint_for_table(const syntax::QualifiedName& name, const NameResolver& names) {
  try {
    const SchemaName schema = names.interpret(qualifier_of(name));
    if (!names.find_schema(schema)) {
      return hint_for_schema(schema, names);
    }
    const std::string& table = name.parts.back();
    const std::string near = suggest_name(
        table, name.parts.size() == 1 ? bare_table_names(names) : names_in(schema, names));
    const std::string elsewhere = hint_for_other_schema(table, names);
    return elsewhere.empty() ? near : elsewhere;
  } catch (const Error&) {
    return {};
  }
}

std::string hint_for_table_or_file(const syntax::QualifiedName& name, const NameResolver& names,
                                   const std::optional<std::string>& warehouse) {
  if (std::string hint = hint_for_file(name); !hint.empty()) {
    return hint;
  }
  if (std::string hint = hint_for_table(name, names); !hint.empty() || name.parts.size() > 1) {
    return hint;
  }
  try {
    return hint_for_empty_database(names, warehouse);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace trawl

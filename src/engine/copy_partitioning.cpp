#include "engine/copy_partitioning.h"

#include <algorithm>

#include "base/error.h"
#include "base/names.h"
#include "engine/option_values.h"

namespace trawl {
namespace {

// Takes a name in double quotes, and the comma after it, from the front of a list.
std::optional<std::string> take_quoted_name(std::string_view& list) {
  const size_t start = list.find_first_not_of(' ');
  if (start == std::string_view::npos || list[start] != '"') {
    return std::nullopt;
  }
  std::string name;
  for (size_t i = start + 1; i < list.size(); ++i) {
    if (list[i] == '"' && !list.substr(++i).starts_with('"')) {
      const size_t end = std::min(list.find_first_not_of(' ', i), list.size());
      if (end < list.size() && list[end] != ',') {
        break;
      }
      list.remove_prefix(std::min(end + 1, list.size()));
      return name;
    }
    name += list[i];
  }
  return std::nullopt;
}

// The names in a list such as `a,"b,c"`. Quotes around several names are accepted, where no one
// column is meant.
std::vector<std::string> parse_column_names(std::string_view list, const Schema& schema) {
  const auto is_column = [&](const std::string& name) {
    return std::ranges::any_of(schema.fields,
                               [&](const Field& field) { return same_name(field.name, name); });
  };
  std::vector<std::string> names;
  while (!list.empty()) {
    std::vector<std::string> words;
    if (const std::optional<std::string> name = take_quoted_name(list)) {
      words = parse_words(*name);
      if (is_column(*name) || words.empty() || !std::ranges::all_of(words, is_column)) {
        words = {*name};
      }
    } else {
      const size_t end = std::min(list.find(','), list.size() - 1) + 1;
      words = parse_words(list.substr(0, end));
      list.remove_prefix(end);
    }
    names.insert(names.end(), words.begin(), words.end());
  }
  return names;
}

size_t find_key(const Schema& schema, const std::string& name, std::span<const size_t> keys) {
  std::vector<std::string> names;
  std::ranges::transform(schema.fields, std::back_inserter(names), &Field::name);
  const size_t key = std::ranges::find_if(
                         names, [&](const std::string& known) { return same_name(known, name); }) -
                     names.begin();
  if (key == names.size()) {
    throw error(sqlstate::undefined_column, "column \"{}\" does not exist", name)
        .with_hint(suggest_name(name, names));
  }
  if (std::ranges::find(keys, key) != keys.end()) {
    throw error(sqlstate::duplicate_column, "PARTITION_BY names \"{}\" twice", name);
  }
  if (const Type& type = schema.fields[key].type; type.is_nested()) {
    throw error(sqlstate::datatype_mismatch, "cannot partition by \"{}\", which is of type {}",
                name, type.to_string());
  }
  return key;
}

}  // namespace

Partitioning read_partitioning(const Schema& schema, CopyOptions& options) {
  Partitioning partitioning;
  bool stores_keys = false;
  if (const syntax::Option* option = options.find("partition_by")) {
    options.read("write_partition_columns", stores_keys, parse_boolean);
    try {
      for (const std::string& name : parse_column_names(option->value, schema)) {
        partitioning.keys.push_back(find_key(schema, name, partitioning.keys));
      }
    } catch (const Error& cause) {
      throw cause.at(option->name.offset);
    }
    if (partitioning.keys.empty()) {
      throw error(sqlstate::syntax_error, "PARTITION_BY needs columns").at(option->name.offset);
    }
    if (!stores_keys && partitioning.keys.size() == schema.fields.size()) {
      throw error(sqlstate::invalid_parameter_value, "PARTITION_BY leaves no column for the files")
          .with_hint("Add the option WRITE_PARTITION_COLUMNS.")
          .at(option->name.offset);
    }
  }
  for (size_t column = 0; column < schema.fields.size(); ++column) {
    if (stores_keys || std::ranges::find(partitioning.keys, column) == partitioning.keys.end()) {
      partitioning.stored.push_back(column);
    }
  }
  return partitioning;
}

ExistingFiles read_existing_files(CopyOptions& options, const Partitioning& partitioning) {
  ExistingFiles chosen = ExistingFiles::Refuse;
  for (const auto& [name, choice] :
       {std::pair{"append", ExistingFiles::Keep}, std::pair{"overwrite", ExistingFiles::Replace},
        std::pair{"overwrite_partitions", ExistingFiles::ReplaceInWrittenFolders}}) {
    bool is_chosen = false;
    options.read(name, is_chosen, parse_boolean);
    if (is_chosen && chosen != ExistingFiles::Refuse) {
      throw error(sqlstate::syntax_error,
                  "APPEND, OVERWRITE and OVERWRITE_PARTITIONS exclude each other");
    }
    if (is_chosen && partitioning.keys.empty() && choice != ExistingFiles::Replace) {
      throw error(sqlstate::syntax_error, "option \"{}\" needs PARTITION_BY", name);
    }
    chosen = is_chosen ? choice : chosen;
  }
  return chosen;
}

}  // namespace trawl

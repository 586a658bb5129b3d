// Hive's layout: a folder named key=value gives that value to all the rows below it.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/query_context.h"
#include "column/value.h"

namespace trawl {

struct PartitionOptions {
  bool enabled = true;
  // Columns that are not named here get the type of their values.
  std::vector<Field> types;
};

struct PartitionColumn {
  std::string name;
  // For each file, TEXT or NULL. Empty where the path has no such folder.
  std::vector<std::optional<Value>> texts;
  // The type that the user asked for.
  std::optional<Type> declared_type;
  // Whether the user wrote out all these folders, as in 'runs/id=7/*.parquet'.
  bool is_spelled_out = true;
};

// The keys in the order in which they are first met. Where a path has a key twice, the inner folder
// counts. `spelled` tells for each path how many of its first bytes the user wrote.
std::vector<PartitionColumn> find_partitions(std::span<const std::string> paths,
                                             std::span<const size_t> spelled,
                                             const PartitionOptions& options,
                                             const QueryContext& context);

// A type that spells every value as its folder does, so that "007" stays text.
Type infer_partition_type(const PartitionColumn& column, const QueryContext& context);

// The value that a folder's text stands for. Throws if the type has none.
Value partition_value(const Value& text, const Type& type, const QueryContext& context);

// One name, whatever the key and the value hold. An empty `value` is NULL.
std::string partition_folder(std::string_view key, std::optional<std::string_view> value);

}  // namespace trawl

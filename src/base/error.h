// Raising errors. A message says what was wrong and where; a hint says what to do.

#pragma once

#include <fmt/core.h>

#include <source_location>
#include <string_view>

#include "trawl/error.h"

namespace trawl {

// A code from PostgreSQL's table of errors.
struct SqlState {
  std::string_view code;
};

namespace sqlstate {
inline constexpr SqlState connection_closed{"08003"};
inline constexpr SqlState feature_not_supported{"0A000"};
inline constexpr SqlState cardinality_violation{"21000"};
inline constexpr SqlState data_exception{"22000"};
inline constexpr SqlState string_too_long{"22001"};
inline constexpr SqlState numeric_out_of_range{"22003"};
inline constexpr SqlState null_not_allowed{"22004"};
inline constexpr SqlState invalid_datetime_format{"22007"};
inline constexpr SqlState datetime_overflow{"22008"};
inline constexpr SqlState substring_error{"22011"};
inline constexpr SqlState division_by_zero{"22012"};
inline constexpr SqlState invalid_regular_expression{"2201B"};
inline constexpr SqlState invalid_logarithm_argument{"2201E"};
inline constexpr SqlState invalid_power_argument{"2201F"};
inline constexpr SqlState invalid_limit{"2201W"};
inline constexpr SqlState invalid_offset{"2201X"};
inline constexpr SqlState invalid_encoding{"22021"};
inline constexpr SqlState invalid_parameter_value{"22023"};
inline constexpr SqlState invalid_escape_sequence{"22025"};
inline constexpr SqlState invalid_text_representation{"22P02"};
inline constexpr SqlState invalid_binary_representation{"22P03"};
inline constexpr SqlState bad_file_format{"22P04"};
inline constexpr SqlState not_null_violation{"23502"};
inline constexpr SqlState unique_violation{"23505"};
inline constexpr SqlState invalid_cursor_state{"24000"};
inline constexpr SqlState invalid_transaction_state{"25000"};
inline constexpr SqlState read_only{"25006"};
inline constexpr SqlState dependent_objects_exist{"2BP01"};
inline constexpr SqlState invalid_schema_name{"3F000"};
inline constexpr SqlState serialization_failure{"40001"};
inline constexpr SqlState insufficient_privilege{"42501"};
inline constexpr SqlState syntax_error{"42601"};
inline constexpr SqlState duplicate_column{"42701"};
inline constexpr SqlState ambiguous_column{"42702"};
inline constexpr SqlState undefined_column{"42703"};
inline constexpr SqlState undefined_object{"42704"};
inline constexpr SqlState duplicate_object{"42710"};
inline constexpr SqlState duplicate_alias{"42712"};
inline constexpr SqlState grouping_error{"42803"};
inline constexpr SqlState datatype_mismatch{"42804"};
inline constexpr SqlState wrong_object_type{"42809"};
inline constexpr SqlState cannot_coerce{"42846"};
inline constexpr SqlState undefined_function{"42883"};
inline constexpr SqlState undefined_table{"42P01"};
inline constexpr SqlState undefined_parameter{"42P02"};
inline constexpr SqlState duplicate_table{"42P07"};
inline constexpr SqlState invalid_column_reference{"42P10"};
inline constexpr SqlState invalid_object_definition{"42P17"};
inline constexpr SqlState windowing_error{"42P20"};
inline constexpr SqlState disk_full{"53100"};
inline constexpr SqlState out_of_memory{"53200"};
inline constexpr SqlState limit_exceeded{"54000"};
inline constexpr SqlState statement_too_complex{"54001"};
inline constexpr SqlState wrong_object_state{"55000"};
inline constexpr SqlState query_canceled{"57014"};
inline constexpr SqlState io_error{"58030"};
inline constexpr SqlState undefined_file{"58P01"};
inline constexpr SqlState internal_error{"XX000"};
inline constexpr SqlState data_corrupted{"XX001"};
}  // namespace sqlstate

[[gnu::cold]] Error format_error(SqlState state, fmt::string_view format, fmt::format_args args);

// throw error(sqlstate::undefined_table, "table \"{}\" does not exist", name).at(offset);
template <class... Args>
[[nodiscard]] Error error(SqlState state, fmt::format_string<Args...> format, Args&&... args) {
  return format_error(state, format, fmt::make_format_args(args...));
}

// A bug of ours. No input may reach one.
[[noreturn, gnu::cold]] void internal_error(
    std::string_view what, std::source_location where = std::source_location::current());

// States an invariant. It is checked in every build, so keep it out of per-row loops.
inline void check(bool holds, std::string_view invariant,
                  std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    internal_error(invariant, where);
  }
}

// Follows an exhaustive switch.
[[noreturn, gnu::cold]] void unreachable(
    std::source_location where = std::source_location::current());

}  // namespace trawl

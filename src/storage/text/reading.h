// From evidence to a decision: each column's type, and the conventions that its values are read by.
// Where two readings would give different values and nothing tells them apart, it is an error.

#pragma once

#include <string>
#include <vector>

#include "storage/text/evidence.h"

namespace trawl::text {

struct Reading {
  std::string key;
  std::string name;
  Type type;
  // The user chose the type. Otherwise a value has to fit it without loss: 007 is no BIGINT.
  bool is_declared = false;
  DecimalMark decimal_mark = DecimalMark::Point;
  DateOrder date_order = DateOrder::DayFirst;
  // Conventions that a value has to fit, and doubts that the sample did nothing to settle.
  Fits conventions = 0;
  std::array<bool, doubt_count> is_unsettled{};
  // A struct's fields, a list's element or a map's value.
  std::vector<Reading> children;
};

// The children of the result are the table's columns.
Reading choose_readings(const Evidence& table, const TextOptions& options);

// Why a value raises the doubt, and what to do.
std::string describe_doubt(Doubt doubt, std::string_view value, std::string_view column);
std::string hint_for_doubt(Doubt doubt);

// Adds _2, _3, .. to a name until it is none of `taken`, which holds folded names and gains it.
std::string distinct_name(const std::string& name, std::vector<std::string>& taken);

}  // namespace trawl::text

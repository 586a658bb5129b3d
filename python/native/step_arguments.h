// Python values as the arguments of steps. A wrong one is a trawl::Error that names it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "python/native/interpreter.h"
#include "trawl/steps.h"

namespace trawl::python {

std::string to_text(nb::handle value, std::string_view what);
// A str stands for a list of one.
std::vector<std::string> to_texts(nb::handle values, std::string_view what);
uint64_t to_count(nb::handle value, std::string_view what);
std::optional<uint64_t> to_optional_count(nb::handle value, std::string_view what);
std::vector<int64_t> to_row_numbers(nb::handle values);

// A str, or a `trawl.col`.
Expression to_expression(nb::handle value);
// `named` is a dict from aliases to further ones.
std::vector<Expression> to_expressions(nb::handle values, nb::handle named = nb::dict());
// A name, a sequence of names, or a mapping from names to weights.
TextColumns to_text_columns(nb::handle columns);

JoinType to_join_type(nb::handle name);
TakeBy to_take_by(nb::handle name);
BinaryDescriptor to_descriptor(nb::handle fields);

// From keyword arguments, of which None means the default.
ReadOptions to_read_options(const nb::dict& keywords);
SearchOptions to_search_options(const nb::dict& keywords);

}  // namespace trawl::python

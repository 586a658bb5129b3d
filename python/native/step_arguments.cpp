#include "python/native/step_arguments.h"

#include <fmt/core.h>

#include <initializer_list>
#include <utility>

#include "trawl/error.h"

namespace trawl::python {
namespace {

// Replaces Python's own error, if there is one.
Error wrong_type(nb::handle value, std::string_view what, std::string_view wanted) {
  PyErr_Clear();
  return {"42804",
          fmt::format("{} must be {}, not {}", what, wanted, nb::inst_name(value).c_str())};
}

bool to_flag(nb::handle value, std::string_view what) {
  if (!PyBool_Check(value.ptr())) {
    throw wrong_type(value, what, "True or False");
  }
  return value.ptr() == Py_True;
}

double to_number(nb::handle value, std::string_view what) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (PyErr_Occurred() != nullptr) {
    throw wrong_type(value, what, "a number");
  }
  return number;
}

nb::object to_iterator(nb::handle values, std::string_view what, std::string_view wanted) {
  const bool is_text = PyUnicode_Check(values.ptr()) || PyBytes_Check(values.ptr());
  nb::object iterator = nb::steal(is_text ? nullptr : PyObject_GetIter(values.ptr()));
  if (!iterator.is_valid()) {
    throw wrong_type(values, what, wanted);
  }
  return iterator;
}

template <class Enum>
Enum to_choice(nb::handle value, std::string_view what,
               std::initializer_list<std::pair<std::string_view, Enum>> choices) {
  const std::string given = to_text(value, what);
  std::string known;
  for (const auto& [name, choice] : choices) {
    if (name == given) {
      return choice;
    }
    known += fmt::format("{}'{}'", known.empty() ? "" : ", ", name);
  }
  throw Error("22023", fmt::format("{} must be one of {}, not '{}'", what, known, given));
}

DistanceRange to_distance_range(nb::handle value) {
  constexpr std::string_view what = "distance_range";
  constexpr std::string_view wanted = "a pair of numbers or None";
  std::vector<std::optional<double>> bounds;
  for (const nb::handle bound : to_iterator(value, what, wanted)) {
    bounds.push_back(bound.is_none() ? std::nullopt : std::optional(to_number(bound, what)));
  }
  if (bounds.size() != 2) {
    throw Error("22023", fmt::format("{} must be {}", what, wanted));
  }
  return {bounds[0], bounds[1]};
}

bool set_option(ReadOptions& options, std::string_view name, nb::handle value) {
  if (name == "use_index") {
    options.use_index = to_flag(value, name);
  } else if (name == "files") {
    options.files = to_texts(value, name);
  } else if (name == "metadata_columns") {
    options.metadata_columns = to_texts(value, name);
  } else if (name == "include_deleted") {
    options.include_deleted = to_flag(value, name);
  } else if (name == "descriptors") {
    options.descriptors = to_texts(value, name);
  } else if (name == "materialization") {
    using enum Materialize;
    options.materialization = to_choice<Materialize>(
        value, name, {{"auto", Automatic}, {"early", Early}, {"late", Late}});
  } else {
    return false;
  }
  return true;
}

bool set_option(SearchOptions& options, std::string_view name, nb::handle value) {
  if (name == "k") {
    options.k = to_count(value, name);
  } else if (name == "prefilter") {
    options.prefilter = to_flag(value, name);
  } else if (name == "match") {
    using enum TextMatch;
    options.match = to_choice<TextMatch>(value, name,
                                         {{"any", AnyWord},
                                          {"all", AllWords},
                                          {"phrase", Phrase},
                                          {"websearch", WebSearch},
                                          {"parse", Parse}});
  } else if (name == "metric") {
    using enum VectorMetric;
    options.metric =
        to_choice<VectorMetric>(value, name, {{"l2", L2}, {"cosine", Cosine}, {"dot", Dot}});
  } else if (name == "nprobes") {
    options.nprobes = to_count(value, name);
  } else if (name == "refine_factor") {
    options.refine_factor = to_count(value, name);
  } else if (name == "fast_search") {
    options.fast_search = to_flag(value, name);
  } else if (name == "distance_range") {
    options.distance_range = to_distance_range(value);
  } else if (name == "depth") {
    options.depth = to_count(value, name);
  } else if (name == "segments") {
    options.segments = to_texts(value, name);
  } else {
    return set_option(options.read, name, value);
  }
  return true;
}

template <class Options>
Options to_options(const nb::dict& keywords) {
  Options options;
  for (const auto& [key, value] : keywords) {
    const std::string name = to_text(key, "an option's name");
    if (!value.is_none() && !set_option(options, name, value)) {
      throw nb::type_error(fmt::format("unexpected keyword argument '{}'", name).c_str());
    }
  }
  return options;
}

}  // namespace

std::string to_text(nb::handle value, std::string_view what) {
  if (!PyUnicode_Check(value.ptr())) {
    throw wrong_type(value, what, "a str");
  }
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (bytes == nullptr) {
    PyErr_Clear();
    throw Error("22021", fmt::format("{} holds a lone surrogate", what));
  }
  return {bytes, static_cast<size_t>(size)};
}

std::vector<std::string> to_texts(nb::handle values, std::string_view what) {
  if (PyUnicode_Check(values.ptr())) {
    return {to_text(values, what)};
  }
  std::vector<std::string> texts;
  for (const nb::handle value : to_iterator(values, what, "a list of str")) {
    const bool is_path = !PyUnicode_Check(value.ptr()) && nb::hasattr(value, "__fspath__");
    texts.push_back(to_text(is_path ? value.attr("__fspath__")() : nb::borrow(value),
                            fmt::format("each of {}", what)));
  }
  return texts;
}

uint64_t to_count(nb::handle value, std::string_view what) {
  const nb::object integer =
      nb::steal(PyBool_Check(value.ptr()) ? nullptr : PyNumber_Index(value.ptr()));
  if (!integer.is_valid()) {
    throw wrong_type(value, what, "an int");
  }
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (number < 0) {
    throw Error("22023", fmt::format("{} must not be {}", what,
                                     overflow > 0 ? "2**63 or more" : "negative"));
  }
  return number;
}

std::optional<uint64_t> to_optional_count(nb::handle value, std::string_view what) {
  return value.is_none() ? std::nullopt : std::optional(to_count(value, what));
}

std::vector<int64_t> to_row_numbers(nb::handle values) {
  std::vector<int64_t> numbers;
  for (const nb::handle value : to_iterator(values, "the rows to take", "a list of int")) {
    numbers.push_back(static_cast<int64_t>(to_count(value, "a row's number")));
  }
  return numbers;
}

Expression to_expression(nb::handle value) {
  if (PyUnicode_Check(value.ptr())) {
    return to_text(value, "an expression");
  }
  if (!nb::isinstance(value, nb::module_::import_("trawl._steps").attr("ColumnName"))) {
    throw wrong_type(value, "an expression", "a str or a trawl.col()");
  }
  Expression column = Expression::column(to_text(value.attr("name"), "a column's name"));
  column.is_descending = to_flag(value.attr("descending"), "descending");
  return column;
}

std::vector<Expression> to_expressions(nb::handle values, nb::handle named) {
  std::vector<Expression> expressions;
  for (const nb::handle value : values) {
    if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) {
      expressions.push_back(to_expression(value));
      continue;
    }
    for (const nb::handle element : value) {
      expressions.push_back(to_expression(element));
    }
  }
  for (const auto& [alias, value] : nb::borrow<nb::dict>(named)) {
    expressions.push_back(to_expression(value).as(to_text(alias, "a column's name")));
  }
  return expressions;
}

TextColumns to_text_columns(nb::handle columns) {
  const bool has_weights = !PyUnicode_Check(columns.ptr()) && nb::hasattr(columns, "items");
  std::vector<TextColumns::Weighted> weighted;
  for (const std::string& name : to_texts(columns, "the text columns")) {
    weighted.emplace_back(
        name, has_weights ? to_number(columns[nb::str(name.data(), name.size())], "a weight") : 1);
  }
  return weighted;
}

JoinType to_join_type(nb::handle name) {
  using enum JoinType;
  return to_choice<JoinType>(name, "how",
                             {{"inner", Inner},
                              {"left", Left},
                              {"right", Right},
                              {"full", Full},
                              {"semi", Semi},
                              {"anti", Anti}});
}

TakeBy to_take_by(nb::handle name) {
  using enum TakeBy;
  return to_choice<TakeBy>(name, "by",
                           {{"position", Position}, {"address", Address}, {"row_id", RowId}});
}

BinaryDescriptor to_descriptor(nb::handle fields) {
  const auto field = [&](const char* name) {
    nb::object value = nb::steal(PyMapping_GetItemString(fields.ptr(), name));
    if (!value.is_valid()) {
      throw wrong_type(fields, "a descriptor", "a dict of file, position and size");
    }
    return value;
  };
  const nb::object file = field("file");
  return {file.is_none() ? std::nullopt : std::optional(to_text(file, "a descriptor's file")),
          static_cast<int64_t>(to_count(field("position"), "a descriptor's position")),
          static_cast<int64_t>(to_count(field("size"), "a descriptor's size"))};
}

ReadOptions to_read_options(const nb::dict& keywords) {
  return to_options<ReadOptions>(keywords);
}

SearchOptions to_search_options(const nb::dict& keywords) {
  return to_options<SearchOptions>(keywords);
}

}  // namespace trawl::python

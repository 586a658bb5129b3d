#include "python/native/steps.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "python/native/parameters.h"
#include "python/native/reader.h"
#include "python/native/step_arguments.h"

namespace trawl::python {
namespace {

// Each function converts its arguments first, since the engine is entered without the lock.

Parameter to_query(nb::handle vectors) {
  return std::move(to_parameters(nb::make_tuple(vectors))[0]);
}

Relation table(Connection& connection, nb::handle name, const nb::dict& keywords) {
  const std::string text = to_text(name, "the name");
  const ReadOptions options = to_read_options(keywords);
  return engine_result([&] { return connection.table(text, options); });
}

Relation select(const Relation& input, nb::handle items, nb::handle named, nb::handle values) {
  const std::vector<Expression> expressions = to_expressions(items, named);
  const Parameters parameters = to_parameters(values);
  return engine_result([&] { return input.select(expressions, parameters); });
}

Relation filter(const Relation& input, nb::handle condition, nb::handle values) {
  const Expression expression = to_expression(condition);
  const Parameters parameters = to_parameters(values);
  return engine_result([&] { return input.filter(expression, parameters); });
}

GroupedRelation group_by(const Relation& input, nb::handle keys, nb::handle named) {
  return input.group_by(to_expressions(keys, named));
}

Relation agg(const GroupedRelation& input, nb::handle items, nb::handle named, nb::handle values) {
  const std::vector<Expression> expressions = to_expressions(items, named);
  const Parameters parameters = to_parameters(values);
  return engine_result([&] { return input.agg(expressions, parameters); });
}

Relation order_by(const Relation& input, nb::handle keys, nb::handle values) {
  const std::vector<Expression> expressions = to_expressions(keys);
  const Parameters parameters = to_parameters(values);
  return engine_result([&] { return input.order_by(expressions, parameters); });
}

Relation limit(const Relation& input, nb::handle count, nb::handle offset) {
  const std::optional<uint64_t> kept = to_optional_count(count, "a limit");
  const uint64_t skipped = to_count(offset, "an offset");
  return engine_result([&] { return input.limit(kept, skipped); });
}

Relation alias(const Relation& input, nb::handle name) {
  const std::string text = to_text(name, "an alias");
  return engine_result([&] { return input.alias(text); });
}

Relation join(const Relation& left, const Relation& right, nb::handle condition, nb::handle how,
              nb::handle values) {
  const Expression expression = to_expression(condition);
  const JoinType type = to_join_type(how);
  const Parameters parameters = to_parameters(values);
  return engine_result([&] { return left.join(right, expression, type, parameters); });
}

Relation join_using(const Relation& left, const Relation& right, nb::handle names, nb::handle how) {
  const std::vector<std::string> columns = to_texts(names, "the columns to join on");
  const JoinType type = to_join_type(how);
  return engine_result([&] { return left.join_using(right, columns, type); });
}

Relation union_with(const Relation& first, const Relation& second, bool distinct) {
  const UnionRows rows = distinct ? UnionRows::Distinct : UnionRows::All;
  return engine_result([&] { return first.union_with(second, rows); });
}

Relation take(const Relation& input, nb::handle rows, nb::handle by) {
  const std::vector<int64_t> numbers = to_row_numbers(rows);
  const TakeBy meaning = to_take_by(by);
  return engine_result([&] { return input.take(numbers, meaning); });
}

Relation search(const Relation& input, nb::handle columns, nb::handle text,
                const nb::dict& keywords) {
  const TextColumns searched = to_text_columns(columns);
  const std::string words = to_text(text, "the text");
  const SearchOptions options = to_search_options(keywords);
  return engine_result([&] { return input.search(searched, words, options); });
}

Relation nearest(const Relation& input, nb::handle column, nb::handle vectors,
                 const nb::dict& keywords) {
  const std::string name = to_text(column, "the vector column");
  const Parameter query = to_query(vectors);
  const SearchOptions options = to_search_options(keywords);
  return engine_result([&] { return input.nearest(name, query, options); });
}

Relation hybrid(const Relation& input, nb::handle columns, nb::handle text, nb::handle column,
                nb::handle vector, const nb::dict& keywords) {
  const TextColumns searched = to_text_columns(columns);
  const std::string words = to_text(text, "the text");
  const std::string name = to_text(column, "the vector column");
  const Parameter query = to_query(vector);
  const SearchOptions options = to_search_options(keywords);
  return engine_result([&] { return input.hybrid(searched, words, name, query, options); });
}

nb::bytes read_binary(const Relation& relation, nb::handle column, nb::handle fields,
                      nb::handle offset, nb::handle length) {
  const std::string name = to_text(column, "the column");
  const BinaryDescriptor descriptor = to_descriptor(fields);
  const BinaryPart part{to_count(offset, "an offset"), to_optional_count(length, "a length")};
  const std::string bytes =
      engine_result([&] { return relation.read_binary(name, descriptor, part, interruptible()); });
  return nb::bytes(bytes.data(), bytes.size());
}

Reader* to_batches(const Relation& relation, nb::handle batch_size, bool strict) {
  const uint64_t rows = to_count(batch_size, "batch_size");
  const BatchSize size = strict ? BatchSize::Exact : BatchSize::AtMost;
  return new Reader(
      engine_result([&] { return relation.to_batches(rows, size, interruptible()); }));
}

Preview preview(const Relation& relation, nb::handle count) {
  const uint64_t rows = to_count(count, "the number of rows");
  return engine_result([&] { return relation.preview(rows, interruptible()); });
}

Preview preview_rows(const Reader& reader, decltype(Preview::rows) rows, bool has_more_rows) {
  return {reader.columns(), std::move(rows), has_more_rows};
}

}  // namespace

void define_steps(nb::module_& module, nb::class_<Connection>& connection,
                  nb::class_<Relation>& relation) {
  // The functions above have better errors for a None than nanobind has.
  const auto any = nb::arg().none();
  nb::class_<GroupedRelation>(module, "GroupedRelation").def("agg", agg, any, any, any);
  nb::class_<Preview>(module, "Preview")
      .def_static("of_rows", preview_rows)
      .def("to_text", &Preview::to_text)
      .def("to_html", &Preview::to_html);
  connection.def("table", table, any, nb::arg());
  relation.def("select", select, any, any, any)
      .def("filter", filter, any, any)
      .def("group_by", group_by)
      .def("order_by", order_by, any, any)
      .def("limit", limit, any, any)
      .def("alias", alias, any)
      .def("join", join, nb::arg(), any, any, any)
      .def("join_using", join_using, nb::arg(), any, any)
      .def("union", union_with)
      .def("take", take, any, any)
      .def("search", search, any, any, nb::arg())
      .def("nearest", nearest, any, any, nb::arg())
      .def("hybrid", hybrid, any, any, any, any, nb::arg())
      .def("read_binary", read_binary, any, any, any, any)
      .def("to_batches", to_batches, any, nb::arg(), nb::rv_policy::take_ownership)
      .def("preview", preview, any);
}

}  // namespace trawl::python

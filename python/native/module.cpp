// The extension module `trawl._native`, whose interface trawl/_native.pyi declares. It is as thin
// as speed allows; the package's Python files give it the shape that users see.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "python/native/cluster.h"
#include "python/native/parameters.h"
#include "python/native/reader.h"
#include "python/native/steps.h"
#include "trawl/database.h"

namespace trawl::python {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

// A message may quote a path or a value that is not UTF-8.
nb::object lenient_str(std::string_view text) {
  return checked(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised =
        nb::module_::import_("trawl._errors")
            .attr("error_for")(error.sqlstate(), lenient_str(error.what()),
                               lenient_str(error.message()), lenient_str(error.hint()));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

nb::object to_python(Result result) {
  return nb::cast(new Reader(std::move(result)), nb::rv_policy::take_ownership);
}

nb::list describe(const std::vector<ResultColumn>& columns) {
  nb::list described;
  for (const ResultColumn& column : columns) {
    described.append(nb::make_tuple(lenient_str(column.name), lenient_str(column.type)));
  }
  return described;
}

Connection connect(const std::optional<nb::bytes>& warehouse, const Settings& settings) {
  DatabaseOptions options = {.settings = settings};
  if (warehouse) {
    options.warehouse.emplace(warehouse->c_str(), warehouse->size());
  }
  return engine_result([&] { return Database(options).connect(); });
}

nb::object execute(Connection& connection, std::string_view sql, nb::handle values) {
  const Parameters parameters = to_parameters(values);
  return to_python(
      engine_result([&] { return connection.execute(sql, parameters, interruptible()); }));
}

nb::object check_or_execute(Connection& connection, std::string_view sql, nb::handle values) {
  const Parameters parameters = to_parameters(values);
  auto outcome = engine_result([&] { return connection.sql(sql, parameters, interruptible()); });
  if (auto* relation = std::get_if<Relation>(&outcome)) {
    return nb::cast(std::move(*relation));
  }
  return to_python(std::get<Result>(std::move(outcome)));
}

Relation check_query(Connection& connection, std::string_view sql, nb::handle values) {
  const Parameters parameters = to_parameters(values);
  return engine_result([&] { return connection.query(sql, parameters); });
}

Relation deserialize(Connection& connection, const nb::bytes& plan) {
  const std::string_view bytes(plan.c_str(), plan.size());
  return engine_result([&] { return connection.deserialize(bytes); });
}

nb::bytes serialize(const Relation& relation) {
  const std::string bytes = engine_result([&] { return relation.serialize(); });
  return nb::bytes(bytes.data(), bytes.size());
}

void register_factory(Connection& connection, std::string_view name, nb::handle source,
                      std::optional<uint64_t> rows) {
  const StreamFactory factory = stream_factory(source);
  call_engine([&] { connection.register_factory(name, factory, rows); });
}

void register_stream(Connection& connection, std::string_view name, nb::handle source) {
  Owned<ArrowArrayStream> stream = open_stream(source);
  call_engine([&] { connection.register_stream(name, stream.get()); });
}

uint64_t append(Connection& connection, std::string_view table, nb::handle source) {
  Owned<ArrowArrayStream> stream = open_stream(source);
  return engine_result([&] { return connection.append(table, stream.get(), interruptible()); });
}

nb::class_<Connection> define_connection_class(nb::module_& module) {
  const nb::call_guard<ReleasedLock> unlocked;
  return nb::class_<Connection>(module, "Connection")
      .def("execute", execute, nb::arg(), nb::arg().none())
      .def("sql", check_or_execute, nb::arg(), nb::arg().none())
      .def("query", check_query, nb::arg(), nb::arg().none())
      .def("deserialize", deserialize)
      .def("register_factory", register_factory, nb::arg(), nb::arg(), nb::arg().none())
      .def("register_stream", register_stream)
      .def("append", append)
      .def("unregister", &Connection::unregister, unlocked)
      .def("in_transaction", &Connection::in_transaction)
      .def("child", &Connection::child, unlocked)
      .def("interrupt", &Connection::interrupt)
      .def("close", &Connection::close, unlocked);
}

nb::class_<Relation> define_relation_class(nb::module_& module) {
  return nb::class_<Relation>(module, "Relation")
      .def("columns", [](const Relation& relation) { return describe(relation.columns()); })
      .def("schema",
           [](const Relation& relation) {
             Owned<ArrowSchema> schema;
             call_engine([&] { relation.export_schema(schema.get()); });
             return to_capsule(std::move(schema));
           })
      .def("execute",
           [](const Relation& relation) {
             return to_python(engine_result([&] { return relation.execute(interruptible()); }));
           })
      .def("serialize", serialize)
      .def("explain", [](const Relation& relation, bool analyze) {
        const ExplainMode mode = analyze ? ExplainMode::Analyze : ExplainMode::Plan;
        return lenient_str(engine_result([&] { return relation.explain(mode, interruptible()); }));
      });
}

void define_reader_class(nb::module_& module) {
  nb::class_<Reader>(module, "Reader")
      .def("columns", [](const Reader& reader) { return describe(reader.columns()); })
      .def("rows_affected", &Reader::rows_affected)
      .def("start", &Reader::start)
      .def("finish", &Reader::finish)
      .def("fetch", &Reader::fetch, nb::arg().none())
      .def("take_batch", &Reader::take_batch)
      .def("peek", &Reader::peek)
      .def("take_stream", &Reader::take_stream);
}

}  // namespace
}  // namespace trawl::python

NB_MODULE(_native, module) {
  using namespace trawl::python;
  nb::set_leak_warnings(false);  // a program may exit with connections open
  nb::register_exception_translator(translate_error);
  module.def("version", trawl::version);
  module.def("connect", connect, nb::arg().none(), nb::arg());
  define_parameter_class(module);
  auto connection = define_connection_class(module);
  auto relation = define_relation_class(module);
  define_steps(module, connection, relation);
  define_cluster(module, connection, relation);
  define_reader_class(module);
}

#include "python/native/cluster.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "python/native/reader.h"

namespace trawl::python {
namespace {

nb::bytes as_bytes(const std::string& bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

Job distribute(const Relation& relation, const ClusterOptions& options) {
  return engine_result([&] { return relation.distribute(options); });
}

nb::object run_task(Connection& connection, const nb::bytes& fragment, size_t task,
                    nb::handle input) {
  const std::string_view bytes(fragment.c_str(), fragment.size());
  Owned<ArrowArrayStream> stream = open_stream(input);
  Result result = engine_result(
      [&] { return connection.run_task(bytes, task, stream.get(), interruptible()); });
  return nb::cast(new Reader(std::move(result)), nb::rv_policy::take_ownership);
}

void build_indexes(Connection& connection, std::string_view sql, const ClusterOptions& options,
                   const nb::callable& run_tasks) {
  // The engine would make it an error of its own.
  std::exception_ptr raised;
  const TaskRunner runner = [&](const std::string& fragment, size_t task_count) {
    const nb::gil_scoped_acquire lock;
    try {
      return nb::cast<std::vector<std::string>>(run_tasks(as_bytes(fragment), task_count));
    } catch (const nb::python_error&) {
      raised = std::current_exception();
      throw Error("57014", "the tasks failed");
    }
  };
  try {
    call_engine([&] { connection.build_indexes(sql, options, runner, interruptible()); });
  } catch (const Error&) {
    std::rethrow_exception(raised ? raised : std::current_exception());
  }
}

void define_job_classes(nb::module_& module) {
  nb::class_<ClusterOptions>(module, "ClusterOptions")
      .def(nb::init())
      .def_rw("slots", &ClusterOptions::slots)
      .def_rw("task_threads", &ClusterOptions::task_threads)
      .def_rw("most_partitions", &ClusterOptions::most_partitions)
      .def_rw("task_bytes", &ClusterOptions::task_bytes)
      .def_rw("undivided_bytes", &ClusterOptions::undivided_bytes)
      .def_rw("broadcast_bytes", &ClusterOptions::broadcast_bytes, nb::for_setter(nb::arg().none()))
      .def_rw("frames", &ClusterOptions::frames);
  nb::class_<JobStage>(module, "JobStage")
      .def_prop_ro("fragment", [](const JobStage& stage) { return as_bytes(stage.fragment); })
      .def_ro("task_count", &JobStage::task_count)
      .def_ro("shuffled_inputs", &JobStage::shuffled_inputs)
      .def_ro("broadcast_inputs", &JobStage::broadcast_inputs)
      .def_ro("frame", &JobStage::frame)
      .def_ro("frame_columns", &JobStage::frame_columns);
  nb::class_<Job>(module, "Job")
      .def_ro("stages", &Job::stages)
      .def_ro("column_names", &Job::column_names)
      .def_ro("explanation", &Job::explanation)
      .def("__arrow_c_schema__", [](const Job& job) {
        Owned<ArrowSchema> schema;
        job.export_schema(schema.get());
        return to_capsule(std::move(schema));
      });
}

}  // namespace

void define_cluster(nb::module_& module, nb::class_<Connection>& connection,
                    nb::class_<Relation>& relation) {
  define_job_classes(module);
  relation.def("distribute", distribute);
  connection.def("run_task", run_task).def("build_indexes", build_indexes);
}

}  // namespace trawl::python

// The driver's part: from a query to the fragments of its stages.

#include <algorithm>
#include <map>

#include "base/names.h"
#include "column/arrow_schema.h"
#include "distribute/cut_plan.h"
#include "distribute/explain_stages.h"
#include "engine/cast_columns.h"
#include "engine/cluster/stored_table.h"
#include "engine/relation_state.h"
#include "exec/spill/row_block.h"
#include "plan/serialize/serialize.h"
#include "storage/file_system.h"

namespace trawl::cluster {
namespace {

// The nearest type that Spark and its like have.
Type common_type(const Type& type) {
  static const std::map<TypeId, Type> replacements = {{TypeId::Null, TypeId::Text},
                                                      {TypeId::UInt8, TypeId::Int16},
                                                      {TypeId::UInt16, TypeId::Int32},
                                                      {TypeId::UInt32, TypeId::Int64},
                                                      {TypeId::UInt64, Type::decimal(20, 0)},
                                                      {TypeId::Float16, TypeId::Float32},
                                                      {TypeId::Uuid, TypeId::Text},
                                                      {TypeId::Time, TypeId::Text},
                                                      {TypeId::Interval, TypeId::Text},
                                                      {TypeId::Timestamp, TypeId::Timestamp},
                                                      {TypeId::TimestampTz, TypeId::TimestampTz}};
  if (type.is_list()) {
    return Type::list(common_type(type.element()));
  }
  if (type.id() == TypeId::Map) {
    const std::span<const Field> entry = type.element().fields();
    return Type::map(common_type(entry[0].type), common_type(entry[1].type));
  }
  if (type.id() == TypeId::Struct) {
    std::vector<Field> fields;
    for (const Field& field : type.fields()) {
      fields.push_back({field.name, common_type(field.type)});
    }
    return Type::structure(std::move(fields));
  }
  const auto found = replacements.find(type.id());
  return found != replacements.end() ? found->second : type;
}

Plan with_common_types(const Plan& plan) {
  return cast_columns(plan,
                      [&](size_t position) { return common_type(plan.columns()[position].type); });
}

std::vector<size_t> fields_of(const plan::Scan& scan) {
  std::vector<size_t> fields;
  for (const auto* columns : {&scan.columns, &scan.filter_columns}) {
    std::ranges::transform(*columns, std::back_inserter(fields), &plan::ScanColumn::field);
  }
  std::ranges::sort(fields);
  fields.erase(std::ranges::unique(fields).begin(), fields.end());
  return fields;
}

// One block for about each task, so that even a few rows can be divided.
CarriedTable carry(const TableSourcePtr& source, std::span<const size_t> fields, size_t task_count,
                   StatementContext& context) {
  CarriedTable carried;
  plan::Scan scan{source};
  IdAllocator ids;
  for (const size_t field : fields) {
    const Field& stored = carried.schema.fields.emplace_back(source->schema().fields[field]);
    scan.columns.push_back({ids.make_column(stored.type, stored.name), field});
  }
  Execution execution(Plan(std::move(scan)), context.query());
  while (std::optional<Batch> rows = context.watch().next(execution)) {
    std::ranges::transform(rows->columns, rows->columns.begin(), &Vector::flatten);
    const size_t step = ceil_divide(rows->size, carried.blocks.empty() ? task_count : 1);
    for (size_t first = 0; first < rows->size; first += step) {
      Array<std::byte> bytes;
      append_block(*rows, first, std::min(step, rows->size - first), bytes);
      carried.blocks.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
  }
  return carried;
}

// Tasks have other working folders, so they get absolute paths, which `_file` would show.
void require_absolute_paths(const TableSourcePtr& source, std::span<const size_t> fields) {
  const FileOrigin* origin = origin_of(source);
  const auto is_path = [&](size_t field) { return source->schema().fields[field].name == "_file"; };
  const auto is_relative = [](const std::string& path) {
    return !path.starts_with('/') && !is_remote(path);
  };
  if (origin != nullptr && std::ranges::any_of(fields, is_path) &&
      std::ranges::any_of(origin->files.paths, is_relative)) {
    throw error(sqlstate::feature_not_supported,
                "on a cluster, _file needs an absolute path, and \"{}\" is relative",
                source->describe());
  }
}

class JobPlanner final : private SourceFinder {
 public:
  JobPlanner(const ClusterOptions& options, StatementContext& context)
      : options_(options), context_(context) {}

  Job plan(const Plan& bound) {
    OptimizerOptions rules = context_.settings().optimizer;
    rules.disabled_rules.emplace_back("take");
    const Plan optimized = optimize(bound, rules, context_.query());
    const Plan rows =
        with_common_types(optimized.is<plan::Hints>() ? optimized.input() : optimized);
    stages_ = cut_plan(rows, std::bind_front(&JobPlanner::reading_of, this), options_);

    Job job;
    Schema schema;
    for (const Column& column : rows.columns()) {
      schema.fields.push_back({positional_name(job.column_names.size()), column.type});
      job.column_names.push_back(column.name);
    }
    job.export_schema = [schema](ArrowSchema* out) { export_schema(schema, out); };
    job.explanation = explain_stages(stages_);
    for (size_t number = 0; number < stages_.size(); ++number) {
      job.stages.push_back(describe_stage(number));
    }
    return job;
  }

 private:
  std::optional<std::string> frame_of(const TableSource& source) const {
    const SourceLocator locator = context_.sources().locate(source);
    for (const std::string& name : options_.frames) {
      // A table of the warehouse may have the same name, but it has files.
      if (locator.kind == LocatorKind::Table && same_name(locator.name.back(), name) &&
          dynamic_cast<const FileBacked*>(&source) == nullptr) {
        return name;
      }
    }
    return std::nullopt;
  }

  Reading reading_of(const TableSourcePtr& source) const {
    if (is_stored(source, context_)) {
      return can_divide(source) ? Reading::Divided : Reading::Whole;
    }
    return frame_of(*source) ? Reading::Frame : Reading::Divided;
  }

  JobStage describe_stage(size_t number) {
    const Stage& stage = stages_[number];
    JobStage described{.task_count = stage.task_count};
    QueryWork work{number, stage.routing};
    inputs_.clear();
    for (const plan::Scan* scan : scans_in(stage.plan)) {
      if (std::ranges::count(inputs_, scan->source.get()) == 0) {
        inputs_.push_back(scan->source.get());
        work.inputs.push_back(describe_input(*scan, described));
      }
    }
    work.plan = serialize_plan(stage.plan, *this);
    described.fragment = write_fragment(std::move(work), stage.task_count, context_);
    return described;
  }

  FragmentInput describe_input(const plan::Scan& scan, JobStage& stage) {
    const StageInput& input = input_of(scan);
    const std::vector<size_t> fields = fields_of(scan);
    if (input.reading() == Reading::Received) {
      const bool is_broadcast = stages_[input.stage()].routing.route == Route::Broadcast;
      (is_broadcast ? stage.broadcast_inputs : stage.shuffled_inputs).push_back(input.stage());
      return {ReceivedRows{input.stage(), input.schema()}};
    }
    const TableSourcePtr& source = input.table();
    if (input.reading() == Reading::Frame) {
      if (!fields.empty() &&
          fields.back() + source->hidden_field_count() >= input.schema().fields.size()) {
        throw error(sqlstate::feature_not_supported, "the rows of the frame {} have no positions",
                    source->describe());
      }
      stage.frame = frame_of(*source);
      stage.frame_columns = fields;
      return {FrameRows()};
    }
    const bool is_divided = input.reading() == Reading::Divided;
    if (!is_stored(source, context_)) {
      return {carry(source, fields, stage.task_count, context_), is_divided};
    }
    require_absolute_paths(source, fields);
    StoredTable table = describe_table(source, context_);
    table.indexes = describe_indexes(source, fields, context_);
    return {std::move(table), is_divided};
  }

  SourceLocator locate(const TableSource& source) const override {
    return locate_input(std::ranges::find(inputs_, &source) - inputs_.begin());
  }
  TableSourcePtr find(const SourceLocator& /*locator*/) override { unreachable(); }

  const ClusterOptions& options_;
  StatementContext& context_;
  std::vector<Stage> stages_;
  // Those of the stage that is being described.
  std::vector<const TableSource*> inputs_;
};

}  // namespace

}  // namespace trawl::cluster

namespace trawl {

Job Relation::distribute(const ClusterOptions& options) const {
  Job job;
  impl_->bind({}, [&](const Plan& bound, StatementContext& context) {
    job = cluster::JobPlanner(options, context).plan(bound);
  });
  return job;
}

}  // namespace trawl

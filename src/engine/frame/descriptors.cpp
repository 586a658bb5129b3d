#include "engine/frame/descriptors.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "base/names.h"
#include "bind/lineage.h"
#include "engine/frame/read_options.h"

namespace trawl::frame {
namespace {

struct StoredBinary {
  Expr file;
  Expr position;
  Expr size;
};

// The column's table, and its own metadata columns in `rows`.
StoredBinary find_binary(const Plan& rows, const Expr& value, const std::string& name) {
  if (value.type().id() != TypeId::Binary) {
    throw error(sqlstate::datatype_mismatch, "column \"{}\" is of type {}, not BYTEA", name,
                value.type().to_string());
  }
  const Plan provider = binding::find_provider(rows, referenced_columns(value));
  const auto* scan = value.is<expr::ColumnRef>() ? provider.as<plan::Scan>() : nullptr;
  const auto metadata = [&](std::string_view wanted) -> std::optional<Expr> {
    const std::optional<size_t> field = hidden_field(*scan->source, wanted);
    const auto found = std::ranges::find(scan->columns, field, &plan::ScanColumn::field);
    return found != scan->columns.end() && rows.column_set().contains(found->column.id)
               ? std::optional(found->column.reference())
               : std::nullopt;
  };
  const std::optional<Expr> file = scan != nullptr ? metadata("_file") : std::nullopt;
  const std::optional<Expr> position =
      scan != nullptr ? metadata(file ? "_pos" : "_row_offset") : std::nullopt;
  if (!position) {
    throw error(sqlstate::wrong_object_type, "the values of column \"{}\" have no address", name)
        .with_hint("Descriptors are for the stored columns of a table, before any select.");
  }
  return {file.value_or(make_literal(Value::null(TypeId::Text))), *position,
          make_cast(make_call("octet_length", {value}), TypeId::Int64)};
}

bool describes(const Step& step, const std::string& column) {
  const ReadOptions* options = step.read_options();
  return options != nullptr &&
         std::ranges::any_of(options->descriptors,
                             [&](const std::string& name) { return same_name(name, column); });
}

// Steps may be shared, so `seen` keeps the walk linear.
void find_describing(const StepPtr& step, const std::string& column,
                     std::unordered_set<const Step*>& seen, std::vector<StepPtr>& found) {
  if (!seen.insert(step.get()).second) {
    return;
  }
  if (describes(*step, column)) {
    found.push_back(step);
    return;
  }
  for (const StepPtr& input : step->inputs()) {
    find_describing(input, column, seen, found);
  }
}

class ReadBinaryStep final : public Step {
 public:
  ReadBinaryStep(std::vector<StepPtr> tables, std::string column, BinaryDescriptor descriptor,
                 const BinaryPart& part)
      : Step(std::move(tables)),
        column_(std::move(column)),
        descriptor_(std::move(descriptor)),
        part_(part) {}

  StepRows apply(Binding& binding, std::vector<StepRows> inputs) const override {
    plan::UnionAll all{{binding.state().make_column(TypeId::Binary, column_)}};
    std::vector<Plan> plans;
    for (StepRows& rows : inputs) {
      const Expr value = bind_name(binding.state(), rows, column_);
      const StoredBinary stored = find_binary(rows.plan, value, column_);
      plans.push_back(make_filter(rows.plan, is_described(stored)));
      all.sources.push_back(
          {make_call("substring", {value, count(part_.offset, 1),
                                   count(part_.length.value_or(UINT64_MAX), 0)})});
    }
    return name_rows(Plan(std::move(all), std::move(plans)));
  }

 private:
  Expr count(uint64_t bytes, int64_t from) const {
    const auto size = static_cast<uint64_t>(std::clamp<int64_t>(descriptor_.size, 0, UINT32_MAX));
    return make_literal(Value::bigint(from + static_cast<int64_t>(std::min(bytes, size))));
  }

  std::vector<Expr> is_described(const StoredBinary& stored) const {
    const auto equals = [](const Expr& column, Value value) {
      return make_compare(CompareOp::Equal, column, make_literal(std::move(value)));
    };
    return {descriptor_.file ? equals(stored.file, Value::text(*descriptor_.file))
                             : make_is_null(stored.file),
            equals(stored.position, Value::bigint(descriptor_.position)),
            equals(stored.size, Value::bigint(descriptor_.size))};
  }

  std::string column_;
  BinaryDescriptor descriptor_;
  BinaryPart part_;
};

}  // namespace

void describe_binary(Binding& binding, StepRows& rows, const std::string& name) {
  const Expr value = bind_name(binding.state(), rows, name);
  const StoredBinary stored = find_binary(rows.plan, value, name);
  std::vector<Expr> fields;
  for (const auto& [field, part] : std::array<std::pair<const char*, Expr>, 3>{
           {{"file", stored.file}, {"position", stored.position}, {"size", stored.size}}}) {
    fields.insert(fields.end(), {make_literal(Value::text(field)), part});
  }
  const Expr described = make_call("named_struct", std::move(fields));
  const Column column = binding.state().make_column(described.type(), name);
  const Expr null = make_literal(Value::null(column.type));
  rows.plan = make_extension(std::move(rows.plan),
                             {{column, make_case({make_is_null(value), null, described})}});
  std::vector<Expr> conditions = std::move(rows.conditions);
  substitute_columns(rows, {{value.as<expr::ColumnRef>()->id, column.reference()}});
  rows.conditions = std::move(conditions);
}

StepPtr read_binary_step(const StepPtr& relation, const std::string& column,
                         const BinaryDescriptor& descriptor, const BinaryPart& part) {
  std::unordered_set<const Step*> seen;
  std::vector<StepPtr> tables;
  find_describing(relation, column, seen, tables);
  for (StepPtr& step : tables) {
    step = step->undescribed();
  }
  if (tables.empty()) {
    tables.push_back(relation);
  }
  return std::make_shared<ReadBinaryStep>(std::move(tables), column, descriptor, part);
}

}  // namespace trawl::frame
